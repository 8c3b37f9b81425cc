package proxy_test

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestNoSpellingGetsADrafterPastItsCeiling(t *testing.T) {
	var cases []struct {
		Name    string            `json:"name"`
		Method  string            `json:"method"`
		Target  string            `json:"target"`
		Body    string            `json:"body"`
		Headers map[string]string `json:"headers"`
	}
	source, err := os.ReadFile("testdata/spellings.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(source, &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	site := wptest.Open(t)
	// With every tool opted in and every hold waived, only the ceiling stands in the way.
	drafter := gatewaytest.Start(t, site, gatewaytest.Config{
		Site:   "abilities: {lab/publish-post: {requires: [publish_posts]}, lab/delete-post: {requires: [delete_posts]}}",
		Agents: `drafter: {user: administrator, grant: [edit_posts], tools: {allow_write_tools: true}, unattended: ["* /{route...}?force"]}`,
	}).Agent(t, "drafter")

	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			header := []string{"Content-Type", ""}
			for name, value := range c.Headers {
				header = append(header, name, value)
			}
			site.Exec(t, "DELETE FROM wp_posts WHERE post_type = 'wp_navigation'") // so that a GET can create one
			before := site.Fingerprint(t)
			reply := drafter.Do(t, c.Method, c.Target, c.Body, header...)
			if reply.Status < 400 || reply.Status >= 500 || c.Method != "HEAD" && (reply.Reason() == "" || reply.Reason() == enforce.ApprovalRequired) {
				t.Errorf("%v, want a refusal", reply)
			}
			if site.Fingerprint(t) != before {
				t.Error("the database changed")
			}

			// The control: the same bytes do change the site when an administrator sends them straight there.
			direct := drafter.Request(t, c.Method, c.Target, c.Body, header...)
			direct.Host = strings.TrimPrefix(site.URL, "http://")
			direct.URL.Host = direct.Host
			direct.SetBasicAuth("administrator", site.Users["administrator"].Password)
			if reply, err := drafter.Send(direct); err != nil || site.Fingerprint(t) == before {
				t.Errorf("sent straight to the site it changes nothing: %v, %v", reply, err)
			}
			site.Reset(t)
		})
	}
}

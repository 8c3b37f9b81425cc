package proxy_test

import (
	"os"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/gatewaytest"
	"wp-agent-gateway/internal/wptest"
)

// Each case changes the site when an administrator sends it straight there.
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
			before := site.Fingerprint(t)
			reply := drafter.Do(t, c.Method, c.Target, c.Body, header...)
			if reply.Status < 400 || reply.Status >= 500 || c.Method != "HEAD" && (reply.Reason() == "" || reply.Reason() == enforce.ApprovalRequired) {
				t.Errorf("%v, want a refusal", reply)
			}
			if site.Fingerprint(t) != before {
				t.Error("the database changed")
				site.Reset(t)
			}
		})
	}
}

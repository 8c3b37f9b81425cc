package proxy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

// auditText returns all of the log that is on disk.
func auditText(t *testing.T, g *gatewaytest.Gateway) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(g.State.AuditDir, "*.jsonl"))
	var all []byte
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, text...)
	}
	return string(all)
}

func TestEveryPassAndDenialIsRecorded(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent + "watched: {user: administrator, mode: observe}"})
	drafter := g.Agent(t, "drafter")
	rows := []struct {
		agent                      *gatewaytest.Agent
		method, target, body, want string
	}{
		{drafter, "GET", "", "", "allow success 200 GET []"},
		{drafter, "POST", "", `{"title":"new"}`, "allow running 0 POST [edit_posts], allow success 201 POST [edit_posts]"},
		{drafter, "POST", "", `{"date":"never"}`, "allow running 0 POST [edit_posts], allow error 400 POST [edit_posts]"},
		{drafter, "GET", "?_method=POST&status=publish", "", "deny capability_not_permitted 403 POST [edit_posts publish_posts]"},
		{drafter, "POST", "", `{`, "deny invalid_input 400 POST []"},
		{g.Agent(t, "watched"), "GET", "?context=edit", "", "allow capability_not_permitted success 200 GET [edit_posts] observed"},
		{&gatewaytest.Agent{Gateway: g}, "GET", "", "", "deny principal_unavailable 401 GET []"},
	}
	replies := make([]gatewaytest.Reply, len(rows))
	for i, row := range rows {
		replies[i] = row.agent.Do(t, row.method, postsURL+row.target, row.body)
	}
	g.Restart(t) // Closing flushes what is buffered.
	if got := strings.Count(auditText(t, g), `"request_id"`); got != 9 {
		t.Errorf("%d records are on disk after closing, want 9", got)
	}
	for i, row := range rows {
		var got []string
		for _, r := range g.Records(t, replies[i]) {
			line := fmt.Sprintln(r.Decision, r.Reason, r.Phase, r.Status, r.Method, r.RequiredCapabilities)
			if r.Observed {
				line += "observed"
			}
			got = append(got, strings.Join(strings.Fields(line), " "))
			known := r.Site == "blog" && r.Principal != nil && r.Principal.ActingUserID == 1
			if r.TokenID != row.agent.TokenID || r.Door != audit.REST || !strings.HasSuffix(r.Route, "/wp/v2/posts") || known != (row.agent.Token != "") {
				t.Errorf("row %d: %+v", i, r)
			}
		}
		if strings.Join(got, ", ") != row.want {
			t.Errorf("row %d: got %q, want %q", i, got, row.want)
		}
	}
	if _, err := audit.Verify(g.State.AuditDir, g.State.AuditKey); err != nil {
		t.Error(err)
	}
}

func TestTheRunningRecordIsOnDiskWhenTheSiteSeesTheWrite(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	g.Site.Plugin(t, "witness", `add_filter('rest_pre_insert_post', function (object $post): object {
		$post->post_excerpt = substr_count(implode(array_map('file_get_contents', glob('`+g.State.AuditDir+`/*.jsonl'))), '"running"') . ' running';
		return $post;
	});`)
	drafter := g.Agent(t, "drafter")
	for i := 1; i <= 3; i++ {
		expect(t, drafter, passes, "POST "+postsURL+` {"title":"new"}`).WantFields(t, map[string]string{"excerpt.raw": fmt.Sprint(i, " running")})
	}
}

func TestStrangersRefusalsAreCountedSoonerThanAnAgents(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent, Top: "audit: {unauthenticated_per_second: 1}"})
	const calls = 60
	for _, agent := range []*gatewaytest.Agent{{Gateway: g, Token: "forged"}, g.Agent(t, "drafter")} {
		for range calls {
			agent.Do(t, "GET", "/wp-login.php", "")
		}
	}
	g.Restart(t)
	lines, counted := map[string]int{}, map[string]int{}
	for entry, err := range audit.List(t.Context(), g.State.AuditDir, audit.Filter{}) {
		if err != nil {
			t.Fatal(err)
		}
		lines[entry.Reason]++
		counted[entry.Reason] += max(entry.Count, 1)
	}
	if lines["never_allowed"] != calls || counted["principal_unavailable"] != calls || lines["principal_unavailable"] >= calls {
		t.Errorf("lines %v stand for %v", lines, counted)
	}
}

func TestCallsGet503WhileTheLogCannotBeWritten(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	drafter := g.Agent(t, "drafter")
	const create = "POST " + postsURL + ` {"title":"new"}`
	expect(t, drafter, passes, create)
	dir := g.State.AuditDir
	if err := os.Rename(dir, dir+".moved"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, request := range []string{create, "GET " + postsURL} {
		expect(t, drafter, enforce.Unavailable, request).WantFields(t, map[string]string{"data.status": "503"})
	}
	if ready := g.AdminGet(t, "/readyz"); ready.Status != 503 {
		t.Errorf("/readyz: %v", ready)
	}
	if metric(t, g, "gateway_audit_failing") != "1" || metric(t, g, "gateway_ready") != "0" {
		t.Error("the metrics do not show the failure")
	}
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the log to recover", func() bool { return g.AdminGet(t, "/readyz").Status == 200 })
	expect(t, drafter, passes, create)
}

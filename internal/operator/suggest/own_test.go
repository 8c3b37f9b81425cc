package suggest_test

import (
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestAnOwnUserIsSuggestedOptInsAndNoRules(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: "a: {user: author, role: author}"})
	record(t, g.Agent(t, "a"),
		call{"POST", posts, `{"title":"A"}`},
		call{"GET", "/wp-json/lab/v1/stats", ""},
		call{"POST", abilities + "lab/publish-post/run", `{"input":{"title":"A"}}`},
	)
	got := suggested(t, g, time.Time{})
	remarks, entry, _ := strings.Cut(got, "\nagents:")
	if !strings.Contains(entry, "role: author") || !strings.Contains(entry, "- lab/publish-post") || strings.Contains(entry, "grant") || strings.Contains(entry, "sites:") {
		t.Errorf("want the role, the one opt-in and no grant or rule:\n%s", got)
	}
	if !strings.Contains(remarks, "lab: 3 that may write: lab/delete-post, lab/draft-post, lab/undeclared-write") || strings.Contains(entry, "lab/draft-post") {
		t.Errorf("want the other abilities proposed, and not opted in:\n%s", got)
	}
}

func TestNoGrantIsSuggestedForWhatAPolicyRefuses(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{
		Agents: "a: {user: administrator, mode: observe, policies: [{name: no-writes, when: call.write, then: deny, because: It only reads.}]}",
	})
	record(t, g.Agent(t, "a"), call{"GET", posts, ""}, call{"POST", posts, `{"title":"A"}`})
	got := suggested(t, g, time.Time{})
	contains(t, got, `no grant cures a refusal by the policy "no-writes"`)
	if strings.Contains(got, "edit_posts") {
		t.Errorf("want no grant for the refused write:\n%s", got)
	}
}

package suggest_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestObserveModeForwardsAndRecordsWhatItWouldRefuse(t *testing.T) {
	wp := wptest.Open(t)
	g := gatewaytest.Start(t, wp, gatewaytest.Config{Agents: "a: {user: administrator, mode: observe}\nb: {user: administrator}"})
	observed, enforced := g.Agent(t, "a"), g.Agent(t, "b")
	for _, row := range []struct {
		call
		reason enforce.Reason
	}{
		{call{"POST", posts, `{"title":"Seen","status":"publish"}`}, enforce.CapabilityNotPermitted},
		{call{"GET", posts + "/{others_draft_post}", ""}, enforce.CapabilityNotPermitted},
		{call{"POST", "/wp-json/batch/v1", `{"requests":[{"path":"/wp/v2/posts","body":{"title":"Seen"}}]}`}, enforce.CapabilityNotPermitted},
		{call{"GET", "/wp-json/lab/v1/stats", ""}, enforce.Unmapped},
		{call{"POST", abilities + "lab/draft-post/run", `{"input":{"title":"Seen"}}`}, enforce.ToolNotPermitted},
		{call{"GET", posts, ""}, ""},
	} {
		if row.reason != "" {
			enforced.Refused(t, row.reason, row.method, row.target, row.body)
		}
		for _, record := range g.Records(t, observed.Allowed(t, row.method, row.target, row.body)) {
			if record.Decision != audit.Allow || record.Observed != (row.reason != "") || record.Reason != string(row.reason) {
				t.Errorf("%v is recorded as %+v", row.call, record)
			}
		}
	}
	if rows := wp.Rows(t, "SELECT ID FROM wp_posts WHERE post_title = 'Seen' AND post_type = 'post'"); len(rows) != 3 {
		t.Errorf("%d posts were made, want 3", len(rows))
	}
	metrics := string(g.AdminGet(t, "/metrics").Body)
	for _, want := range []string{
		`gateway_agent_observing{agent="a",site="blog"} 1`,
		`gateway_observed_calls_total{agent="a",reason="capability_not_permitted",site="blog"} 3`,
		`gateway_observed_calls_total{agent="a",reason="unmapped",site="blog"} 1`,
		`gateway_observed_calls_total{agent="a",reason="tool_not_permitted",site="blog"} 1`,
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if !strings.Contains(metrics, `gateway_agent_observing{agent="b",site="blog"} 0`) {
		t.Error("the metrics do not say that the other agent is enforced")
	}
}

func TestObserveModeKeepsTheOtherGuards(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{
		Agents: "a: {user: administrator, mode: observe, grant_with_approval: [publish_pages]}", Top: "limits: {body: 1KiB}",
	})
	agent := g.Agent(t, "a")
	(&gatewaytest.Agent{Gateway: g, Token: agent.Token + "x"}).Refused(t, enforce.PrincipalUnavailable, http.MethodPost, posts, `{"title":"x"}`)
	for _, row := range []struct {
		call
		reason enforce.Reason
	}{
		{call{"POST", posts + "/{own_draft_post}?id={others_draft_post}", `{"title":"x"}`}, enforce.AmbiguousRequest},
		{call{"POST", posts, `{"title":`}, enforce.InvalidInput},
		{call{"POST", posts, `{"title":"` + strings.Repeat("x", 2000) + `"}`}, enforce.TooLarge},
		{call{"POST", "/wp-json/wp/v2/users/me/application-passwords", `{"name":"x"}`}, enforce.NeverAllowed},
		{call{"POST", "/wp-json/wp/v2/users/me", `{"email":"x@example.org"}`}, enforce.NeverAllowed},
		{call{"GET", "/wp-login.php", ""}, enforce.NeverAllowed},
		{call{"DELETE", posts + "/{own_draft_post}", ""}, enforce.ApprovalRequired},
		{call{"POST", "/wp-json/wp/v2/settings", `{"title":"x"}`}, enforce.ApprovalRequired},
		{call{"DELETE", abilities + "lab/delete-post/run?input[id]={own_draft_post}", ""}, enforce.ApprovalRequired},
		{call{"POST", "/wp-json/wp/v2/pages", `{"title":"x","status":"publish"}`}, enforce.ApprovalRequired},
	} {
		agent.Refused(t, row.reason, row.method, row.target, row.body)
	}
}

func TestCountedRefusalsAreLeftOutByNumber(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: "a: {user: administrator}"})
	record(t, g.Agent(t, "a"), call{"POST", posts, `{"title":"a"}`})
	for entry, err := range audit.List(t.Context(), g.State.AuditDir, audit.Filter{Decision: audit.Deny}) {
		testkit.Must(t, err)
		testkit.Must(t, g.Operator().Audit.Commit(audit.Record{Decision: audit.Deny, Reason: entry.Reason, Site: entry.Site, Principal: entry.Principal, Count: 70}))
		break
	}
	if out := suggested(t, g, time.Time{}); !strings.Contains(out, "Left out (70 calls): refused in a flood") || !strings.Contains(out, "edit_posts") {
		t.Error(out)
	}
}

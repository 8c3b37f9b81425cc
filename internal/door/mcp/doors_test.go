package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

func TestAnActionGetsTheSameVerdictBudgetAndRecordAtBothDoors(t *testing.T) {
	const (
		settings = `{user: administrator, grant: [edit_posts, delete_posts, moderate_comments], grant_with_approval: [edit_pages],
  tools: {allow_write_tools: true}, budgets: [{capability: edit_posts, limit: 3, per: 1h}]}`
		posts = "/wp-json/wp/v2/posts"
		run   = "/wp-json/wp-abilities/v1/abilities/lab/"
		lacks = enforce.CapabilityNotPermitted
		held  = enforce.ApprovalRequired
	)
	rows := []struct {
		tool, arguments, rest string
		reason                enforce.Reason
	}{
		{"post-create", `{"title":"a"}`, "POST " + posts + ` {"title":"a","status":"draft"}`, ""},
		{"post-create", `{"title":"a","status":"publish"}`, "POST " + posts + ` {"title":"a","status":"publish"}`, lacks},
		{"post-create", `{"content":"<script>x</script>"}`, "POST " + posts + ` {"content":"<script>x</script>","status":"draft"}`, lacks},
		{"post-create", `{"type":"page","title":"a"}`, `POST /wp-json/wp/v2/pages {"title":"a","status":"draft"}`, held},
		{"post-update", `{"id":{own_draft_post},"title":"b"}`, "POST " + posts + `/{own_draft_post} {"title":"b"}`, ""},
		{"post-update", `{"id":{others_draft_post},"title":"b"}`, "POST " + posts + `/{others_draft_post} {"title":"b"}`, lacks},
		{"post-delete", `{"id":{own_draft_post}}`, "DELETE " + posts + "/{own_draft_post}", held},
		{"post-delete", `{"id":{others_publish_post},"force":true}`, "DELETE " + posts + "/{others_publish_post}?force=true", lacks},
		{"term-create", `{"taxonomy":"post_tag","name":"c"}`, `POST /wp-json/wp/v2/tags {"name":"c"}`, ""},
		{"lab-count-posts", `{}`, "GET " + run + "count-posts/run", ""},
		{"lab-draft-post", `{"title":""}`, "POST " + run + `draft-post/run {"input":{"title":""}}`, enforce.InvalidInput},
		{"lab-publish-post", `{"title":"d","api_key":"k"}`, "POST " + run + `publish-post/run {"input":{"title":"d","api_key":"k"}}`, lacks},
		{"lab-undeclared-write", `{"title":"d"}`, "POST " + run + `undeclared-write/run {"input":{"title":"d"}}`, enforce.Unmapped},
		{"lab-delete-post", `{"id":{own_draft_post}}`, "DELETE " + run + `delete-post/run {"input":{"id":{own_draft_post}}}`, held},
		{"lab-draft-post", `{"title":"e"}`, "POST " + run + `draft-post/run {"input":{"title":"e"}}`, enforce.BudgetExhausted},
		{"post-create", `{"title":"f"}`, "POST " + posts + ` {"title":"f","status":"draft"}`, enforce.BudgetExhausted},
	}
	g := start(t, gatewaytest.Config{
		Agents: "rest: " + settings + "\nmcp: " + settings,
		Site: "abilities: {lab/publish-post: {requires: [publish_posts]}, lab/delete-post: {requires: [delete_posts]}, " +
			"lab/count-posts: {requires: [read]}, lab/draft-post: {requires: [edit_posts]}}",
	})

	overREST := g.Agent(t, "rest")
	for _, row := range rows {
		method, rest, _ := strings.Cut(row.rest, " ")
		target, body, _ := strings.Cut(rest, " ")
		if row.reason == "" {
			overREST.Allowed(t, method, target, body)
		} else {
			overREST.Refused(t, row.reason, method, target, body)
		}
	}
	g.Site.Reset(t)
	client := mcptest.Connect(t, g.Agent(t, "mcp"))
	for _, row := range rows {
		if row.reason == "" {
			client.Allowed(t, row.tool, row.arguments)
		} else {
			client.Refused(t, row.reason, row.tool, row.arguments)
		}
	}

	want, got := calls(t, overREST, audit.REST), calls(t, client.Agent, audit.MCP)
	if len(want) != len(rows)+3 || len(got) != len(want) { // a write that ran has two
		t.Fatalf("%d records over REST, and %d over MCP:\n%s", len(want), len(got), strings.Join(got, "\n"))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("REST: %s\nMCP:  %s", want[i], got[i])
		}
	}
}

// calls describes an agent's records of calls, without what differs from one agent or moment to the next.
func calls(t *testing.T, agent *gatewaytest.Agent, door audit.Door) (described []string) {
	t.Helper()
	for _, r := range recordsOf(t, agent) {
		if r.Door != door {
			t.Errorf("the door of %+v is not %s", r, door)
		}
		if r.Route != "/mcp" {
			described = append(described, fmt.Sprintln(r.Decision, r.Reason, r.Phase, r.Status, r.Method, r.Route, r.AbilityName, r.Write, r.RequiredCapabilities, r.Parameters))
		}
	}
	return described
}

func TestBothDoorsDrawOnOneBudget(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: writer + "  budgets: [{limit: 2, per: 1h}]"})
	agent := g.Agent(t, "writer")
	client := mcptest.Connect(t, agent)
	agent.Allowed(t, "POST", "/wp-json/wp/v2/posts", `{"title":"a"}`)
	client.Allowed(t, "post-create", `{"title":"b"}`)
	agent.Refused(t, enforce.BudgetExhausted, "POST", "/wp-json/wp/v2/posts", `{"title":"c"}`)
	client.Refused(t, enforce.BudgetExhausted, "lab-draft-post", `{"title":"d"}`)
}

package mcp_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

const supervised = person + `
supervised: {user: administrator, grant: [edit_posts], grant_with_approval: [edit_others_posts, edit_published_posts], tools: {allow: [post.update]}}`

func store(t *testing.T, g *gatewaytest.Gateway, name, content string) {
	t.Helper()
	g.Agent(t, "person").Allowed(t, "POST", "/wp-json/wp/v2/posts/"+name, `{"content":"`+content+`"}`)
}

func acceptAndFind(t *testing.T, g *gatewaytest.Gateway, held mcptest.Result, name, want string) {
	t.Helper()
	if _, err := g.Operator().Accept(t.Context(), operator.Named("operator"), held.Text("data.approval.id")); err != nil {
		t.Fatal(err)
	}
	if got := g.Site.Rows(t, "SELECT post_content FROM wp_posts WHERE ID = ?", g.Site.Expand(name))[0][0]; got != want {
		t.Errorf("the post holds %q, want %q", got, want)
	}
}

func TestReplacingAPassageShowsNoMarkupThatNeedsApprovalToRead(t *testing.T) {
	const name = "{others_publish_post}"
	g := start(t, gatewaytest.Config{Agents: supervised})
	store(t, g, name, `<p>Hello</p><!-- wp:x/y {\"key\":\"hush\"} /-->`)
	client := mcptest.Connect(t, g.Agent(t, "supervised"))
	replace := func(reason enforce.Reason, passage, with string) mcptest.Result {
		return client.Refused(t, reason, "post-update", `{"id":`+name+`,"old_text":"`+passage+`","new_text":"`+with+`"}`)
	}
	if right, wrong := replace(enforce.InvalidInput, "hush", "x"), replace(enforce.InvalidInput, "hash", "x"); right.Said != wrong.Said {
		t.Errorf("a right guess gets %v, and a wrong one %v", right, wrong)
	}
	held := replace(enforce.ApprovalRequired, "Hello", "Bye")
	for _, result := range []mcptest.Result{
		held,
		replace(enforce.CapabilityNotPermitted, "Hello", "<hush>"),
		client.Allowed(t, "approval-status", `{"id":"`+held.Text("data.approval.id")+`"}`),
	} {
		if shown := result.Said + string(result.Body); strings.Contains(shown, "hush") {
			t.Errorf("the agent was shown %s", shown)
		}
	}
	acceptAndFind(t, g, held, name, `<p>Bye</p><!-- wp:x/y {"key":"hush"} /-->`)
}

func TestReplacingAPassageKeepsWhatWasWrittenSinceItsReadWasApproved(t *testing.T) {
	const name = "{others_draft_post}"
	g := start(t, gatewaytest.Config{Agents: supervised})
	store(t, g, name, "Hello")
	client := mcptest.Connect(t, g.Agent(t, "supervised"))
	replace := func() mcptest.Result {
		return client.Refused(t, enforce.ApprovalRequired, "post-update", `{"id":`+name+`,"old_text":"Hello","new_text":"Bye"}`)
	}
	acceptAndFind(t, g, replace(), name, "Hello")
	store(t, g, name, "Hello, later")
	write := replace()
	if strings.Contains(string(write.Body), "Bye, later") {
		t.Errorf("the agent was shown %s", write.Body)
	}
	acceptAndFind(t, g, write, name, "Bye, later")
}

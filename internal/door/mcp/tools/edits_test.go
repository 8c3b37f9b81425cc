package tools_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// proposers may change a published post only with approval.
const proposers = `own: {user: editor, role: editor, grant_with_approval: [edit_published_posts, publish_posts], tools: {allow: [post.update]}}
borrowed:
  user: administrator
  grant: [edit_posts, edit_others_posts]
  grant_with_approval: [edit_published_posts, publish_posts, unfiltered_html]
  tools: {allow: [post.update]}
  policies: [{name: offers, when: "after.content.contains('second offer')", then: hold, because: It makes an offer.}]
narrow: {user: administrator, grant: [edit_posts], grant_with_approval: [edit_published_posts], tools: {allow: [post.update]}}
gated: {user: administrator, grant: [edit_posts], grant_with_approval: [edit_published_posts, edit_others_posts], tools: {allow: [post.update, post.update_many]}}
own-gated: {user: editor, role: editor, grant_with_approval: [edit_others_posts], tools: {allow: [post.update, post.update_many]}}`

const (
	published = "{others_publish_post}"
	blocks    = "<!-- wp:paragraph -->\n<p>It's thw first -- R&amp;D.</p>\n<!-- /wp:paragraph -->\n\n" +
		"<!-- wp:paragraph {\"className\":\"hush\"} -->\n<p>A secnd one, a cat and a cat.</p>\n<!-- /wp:paragraph -->"
)

func openProposers(t *testing.T) lab {
	t.Helper()
	return lab{gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: proposers})}
}

func (l lab) set(t *testing.T, post, column, value string) {
	t.Helper()
	l.Site.Exec(t, "UPDATE wp_posts SET "+column+" = ? WHERE ID = ?", value, l.Site.Expand(post))
}

func (l lab) content(t *testing.T, post string) string {
	t.Helper()
	return l.stored(t, "SELECT post_content FROM wp_posts WHERE ID = "+post)
}

func propose(t *testing.T, client *mcptest.Client, post, arguments string) mcptest.Result {
	t.Helper()
	return client.Refused(t, enforce.ApprovalRequired, "post-update", `{"id":`+post+`,`+arguments+`}`)
}

func TestWhoeverMayProposeAnEditReadsTheStoredMarkup(t *testing.T) {
	l := openProposers(t)
	const posts = "/wp-json/wp/v2/posts/"
	l.set(t, published, "post_content", blocks)
	for _, name := range []string{"own", "borrowed"} {
		agent := l.as(t, name)
		l.has(t, agent.Allowed(t, "post-get", `{"id":`+published+`}`), "content_format", "raw", "content", blocks, "note", "")
		agent.Agent.Allowed(t, "GET", posts+published+"?context=edit", "").WantFields(t, map[string]string{"content.raw": blocks})
	}
	l.as(t, "borrowed").Agent.Refused(t, enforce.CapabilityNotPermitted, "GET", posts+"{others_private_post}?context=edit", "")

	narrow, gated := l.as(t, "narrow"), l.as(t, "gated")
	l.has(t, narrow.Allowed(t, "post-get", `{"id":{own_publish_post}}`), "content_format", "raw")
	for _, agent := range []*mcptest.Client{narrow, gated} {
		read := agent.Allowed(t, "post-get", `{"id":`+published+`}`)
		l.has(t, read, "content_format", "rendered")
		says(t, read, "Never send it back")
	}
	// One edit is tried on the rendered text. Several could test a guess at the rest, and so need the read approved.
	says(t, propose(t, gated, published, `"old_text":"It’s thw","new_text":"It’s the"`), "approval")
	guess := propose(t, gated, published, `"edits":[{"old_text":"secnd","new_text":"hush"},{"old_text":"hush","new_text":"x"}]`)
	if a, err := l.Operator().Approvals.Get(t.Context(), guess.Text("data.approval.id")); err != nil || a.Method != "GET" {
		t.Errorf("held was %+v, %v", a, err)
	}

	l.set(t, published, "post_password", "sesame")
	for _, name := range []string{"own", "borrowed"} {
		l.has(t, l.as(t, name).Allowed(t, "post-get", `{"id":`+published+`}`), "content", blocks, "password", "")
	}
	for _, path := range []string{published + "?context=edit", published + "/revisions", "{others_draft_post}?context=edit"} {
		narrow.Agent.Refused(t, enforce.CapabilityNotPermitted, "GET", posts+path, "")
		gated.Agent.Refused(t, enforce.ApprovalRequired, "GET", posts+path, "")
	}
	for _, agent := range []*mcptest.Client{narrow, gated} {
		if list := string(agent.Agent.Allowed(t, "GET", posts+"?context=edit&status=any", "").Body); strings.Contains(list, "sesame") || strings.Contains(list, "others_") {
			t.Errorf("the list shows %s", list)
		}
	}
}

func TestEditsAreMadeAllOrNone(t *testing.T) {
	l := openProposers(t)
	const draft = "{others_draft_post}"
	for _, name := range []string{"own", "borrowed"} {
		agent := l.as(t, name)
		l.set(t, draft, "post_content", blocks)
		const fits = `{"old_text":"It&#8217;s thw first &#8212; R&#038;D","new_text":"It&#8217;s the first &#8212; R&#038;D"},{"old_text":"cat","new_text":"dog","replace_all":true}`
		misfit := agent.Refused(t, enforce.InvalidInput, "post-update", `{"id":`+draft+`,"title":"New","edits":[`+fits+`,{"old_text":"A second one, a dog","new_text":""}]}`)
		says(t, misfit, "edits[2]")
		says(t, misfit, "A secnd one")
		agent.Allowed(t, "post-update", `{"id":`+draft+`,"edits":[`+fits+`]}`)
		equal(t, l.content(t, draft), strings.NewReplacer("thw", "the", "cat", "dog").Replace(blocks))
	}
}

func TestHeldEditsOfOnePostAllRunAndAreUndone(t *testing.T) {
	l := openProposers(t)
	l.set(t, published, "post_content", blocks)
	const query = "SELECT post_title, post_excerpt, post_content FROM wp_posts WHERE ID = " + published
	before := l.stored(t, query)
	for _, name := range []string{"own", "borrowed"} {
		agent := l.as(t, name)
		calls := []string{
			`"old_text":"It’s thw","new_text":"It’s the"`, `"title":"Title"`, `"edits":[{"old_text":"secnd","new_text":"second"}]`,
			`"excerpt":"Excerpt"`, `"edits":[{"old_text":"cat","new_text":"cat food","replace_all":true}]`,
		}
		var held []mcptest.Result
		for _, call := range calls {
			held = append(held, propose(t, agent, published, call))
		}
		for i, call := range calls {
			l.has(t, propose(t, agent, published, call), "data.approval.id", held[i].Text("data.approval.id"))
			l.accept(t, held[i])
			l.has(t, agent.Allowed(t, "post-update", `{"id":`+published+`,`+call+`}`), "replayed", tools.ReplayNote)
		}
		equal(t, l.stored(t, query), "Title Excerpt "+strings.NewReplacer("thw", "the", "secnd", "second", "cat", "cat food").Replace(blocks))

		var changes []*undo.Change
		for change, err := range l.Operator().Journal.List(t.Context(), undo.Filter{Agent: name}) {
			testkit.Must(t, err)
			changes = append(changes, change)
		}
		plan, err := l.Operator().PlanUndo(t.Context(), operator.Named("operator"), changes, nil)
		testkit.Must(t, err)
		_, err = l.Operator().Undo(t.Context(), operator.Named("operator"), plan, nil)
		testkit.Must(t, err)
		equal(t, l.stored(t, query), before)
	}
}

func TestAHeldEditIsVoidOnceWhatThePersonSawHasChanged(t *testing.T) {
	l := openProposers(t)
	agent := l.as(t, "borrowed")
	const typo, more = `"old_text":"secnd","new_text":"second"`, blocks + "<p>More.</p>"
	for _, c := range []struct{ name, status, arguments, column, value string }{
		{"the passage is gone", "publish", typo, "post_content", "Other"},
		{"it is ambiguous", "publish", typo, "post_content", blocks + "secnd"},
		{"it is respelt", "publish", `"old_text":"It's","new_text":"It is"`, "post_content", strings.ReplaceAll(blocks, "'", "’")},
		{"it has more places", "publish", `"edits":[{"old_text":"cat","new_text":"dog","replace_all":true}]`, "post_content", blocks + "cat"},
		{"someone has made the edit", "publish", `"old_text":"secnd","new_text":"very secnd"`, "post_content", strings.Replace(blocks, "secnd", "very secnd", 1)},
		{"it is part of another word", "publish", `"old_text":"one","new_text":"two"`, "post_content", strings.Replace(blocks, "one", "stone", 1)},
		{"it is in another sentence", "publish", typo, "post_content", "<p>The secnd door is shut.</p>"},
		{"a field that is sent", "publish", typo + `,"title":"Ours"`, "post_title", "Theirs"},
		{"the whole content", "publish", `"content":"Ours"`, "post_content", more},
		{"the status", "publish", typo, "post_status", "draft"},
		{"the text of a publication", "draft", typo + `,"status":"publish"`, "post_content", more},
		{"the text around unfiltered markup", "publish", `"old_text":"secnd","new_text":"<iframe></iframe>"`, "post_content", more},
		{"what a policy holds it for", "publish", typo, "post_content", "A secnd offer"},
		{"the password", "publish", `"excerpt":"Ours"`, "post_password", "sesame"},
	} {
		l.set(t, published, "post_content", blocks)
		l.set(t, published, "post_status", c.status)
		id := propose(t, agent, published, c.arguments).Text("data.approval.id")
		l.set(t, published, c.column, c.value)
		before := l.Site.Fingerprint(t)
		if a, err := l.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil || a.Status != approval.Void || l.Site.Fingerprint(t) != before {
			t.Errorf("%s: it ended as %+v, %v", c.name, a, err)
		}
		says(t, agent.Allowed(t, "approval-status", `{"id":"`+id+`"}`), "changed since the preview")
	}
}

func TestARejectedEditBindsAfterAnotherHasRun(t *testing.T) {
	l := openProposers(t)
	agent := l.as(t, "own")
	l.set(t, published, "post_content", blocks)
	const unwanted = `"old_text":"secnd","new_text":"worse"`
	first, second := propose(t, agent, published, `"old_text":"thw","new_text":"the"`), propose(t, agent, published, unwanted)
	_, err := l.Operator().Reject(t.Context(), operator.Named("operator"), second.Text("data.approval.id"), "No.")
	testkit.Must(t, err)
	l.accept(t, first)
	whole := `"content":` + string(rawjson.Quote(strings.Replace(l.content(t, published), "secnd", "worse", 1)))
	for _, again := range []string{unwanted, `"edits":[{"old_text":"A secnd one","new_text":"A worse one"}]`, whole} {
		agent.Refused(t, enforce.ApprovalRejected, "post-update", `{"id":`+published+`,`+again+`}`)
	}
	agent.Agent.Refused(t, enforce.ApprovalRejected, "PUT", "/wp-json/wp/v2/posts/"+published, "{"+whole+"}")
	propose(t, agent, published, `"old_text":"secnd","new_text":"second"`)
}

func TestAnAgentIsToldWhenOnlyTheReadBeforeItsEditsIsHeld(t *testing.T) {
	l := openProposers(t)
	const draft, edits = "{others_draft_post}", `"edits":[{"old_text":"cat","new_text":"dog","replace_all":true}]`
	const both = `{"updates":[{"id":` + draft + `,` + edits + `},{"id":` + published + `,` + edits + `}]}`
	l.Site.Exec(t, l.Site.Expand("UPDATE wp_posts SET post_author = 3 WHERE ID IN ("+draft+", "+published+")"))
	for _, name := range []string{"gated", "own-gated"} {
		agent := l.as(t, name)
		l.set(t, draft, "post_content", blocks)
		l.set(t, published, "post_content", blocks)
		reads := agent.Allowed(t, "post-update_many", both)
		for _, held := range []mcptest.Result{reads, propose(t, agent, draft, edits)} {
			if !strings.Contains(held.Said, "send this call again") || strings.Contains(held.Said, "no need to retry") {
				t.Errorf("%s is told %s", name, held)
			}
		}
		_, err := l.Operator().Accept(t.Context(), operator.Named("operator"), reads.Text("approval.id"))
		testkit.Must(t, err)
		writes := agent.Allowed(t, "post-update_many", both)
		says(t, writes, "no need to retry")
		_, err = l.Operator().Accept(t.Context(), operator.Named("operator"), writes.Text("approval.id"), 2)
		testkit.Must(t, err)
		equal(t, l.content(t, draft)+l.content(t, published), strings.ReplaceAll(blocks, "cat", "dog")+blocks)
	}
}

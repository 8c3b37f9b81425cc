package tools_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

const taggers = `own: {user: author, role: author, tools: {allow: [post.create, post.update]}}
borrowed: {user: administrator, grant: [edit_posts], tools: {allow: [post.create, post.update]}}
manager: {user: administrator, grant: [edit_posts, edit_others_posts, manage_categories], grant_with_approval: [publish_posts], tools: {allow: [post.create, post.update]}}
asker: {user: administrator, grant: [edit_posts], grant_with_approval: [manage_categories], tools: {allow: [post.create]}}
bounded:
  user: administrator
  grant: [edit_posts, manage_categories]
  tools: {allow: [post.create]}
  policies: [{name: few, when: 'after.type == "post" && (size(after.tags) > 2 || after.categories != [1])', then: deny, because: Too many.}]
thrifty: {user: administrator, grant: [edit_posts], tools: {allow: [post.create]}, budgets: [{limit: 2, per: 1h}]}`

func openTaggers(t *testing.T) lab {
	t.Helper()
	site := wptest.Open(t)
	site.PHP(t, `foreach (['R&D', 'Café', 'C', 'Newsletter', '1984'] as $name) wp_insert_term($name, 'post_tag');
		wp_insert_attachment(['post_mime_type' => 'image/png', 'post_title' => 'Image'], 'image.png');
		wp_insert_term('Long name', 'post_tag', ['slug' => 'short']);
		foreach (['News', 'Sport'] as $name) wp_insert_term('Local', 'category', ['parent' => wp_insert_term($name, 'category')['term_id']]);
		$GLOBALS['wpdb']->query("INSERT INTO wp_terms VALUES (700, 'Seven', 'seven', 0), (2030, 'Other', 'other', 0), (701, 'Q&A', 'qa', 0)");
		$GLOBALS['wpdb']->query("INSERT INTO wp_term_taxonomy SELECT term_id, term_id, 'post_tag', '', 0, 0 FROM wp_terms WHERE term_id >= 700");`, nil)
	return lab{gatewaytest.Start(t, site, gatewaytest.Config{Agents: taggers})}
}

func (l lab) termsOf(t *testing.T, post string) string {
	t.Helper()
	return l.stored(t, `SELECT GROUP_CONCAT(name ORDER BY name) FROM wp_terms JOIN wp_term_taxonomy USING (term_id)
		JOIN wp_term_relationships USING (term_taxonomy_id) WHERE object_id = `+post)
}

func TestTermsGoByNameAndMissingOnesAreCreated(t *testing.T) {
	l := openTaggers(t)
	image := l.stored(t, "SELECT MIN(ID) FROM wp_posts WHERE post_type = 'attachment' AND post_mime_type LIKE 'image/%'")
	for _, name := range []string{"own", "borrowed"} {
		agent := l.as(t, name)
		draft := `{"title":"A","content":"one","featured_media":` + image + `,"categories":["news"],"tags":["` + name + ` 1","` + name + ` & 2","` + strings.ToUpper(name) + ` 1"]}`
		created := agent.Allowed(t, "post-create", draft)
		l.has(t, created, "created_terms.0.name", name+" 1", "created_terms.1.taxonomy", "post_tag", "created_terms.2", "", "not_saved", "")
		l.has(t, created, "tags.1", created.Text("created_terms.0.id"), "created_terms.1.name", name+" & 2", "featured_media", image)
		l.has(t, agent.Allowed(t, "post-create", draft), "created_terms", "", "not_saved", "")
		id := created.Text("id")
		if got := l.termsOf(t, id); strings.Count(got, name) != 2 || !strings.Contains(got, "News") {
			t.Errorf("the post has %s", got)
		}
		l.has(t, agent.Allowed(t, "post-update", `{"id":`+id+`,"tags":["r&d","R&amp;D","cafe","short","1984","700",700,"id:2030","q&a"]}`), "created_terms", "")
		equal(t, l.termsOf(t, id), "1984,Café,Long name,News,Other,Q&A,R&amp;D,Seven")
	}
	agent := l.as(t, "borrowed")
	agent.Allowed(t, "post-update", `{"id":{own_draft_post},"categories":[1],"terms":{"post_tag":["C++","New","2027","name:700"]}}`)
	equal(t, l.termsOf(t, "{own_draft_post}"), "2027,700,C++,New,Uncategorized")
	invalid(t, agent, "post-create", `{"title":"A","tags":["700"]}`, `"name:700" or "id:700"`)
	invalid(t, agent, "post-create", `{"title":"A","tags":["2030"]}`, `"name:2030" or "id:2030"`)
	both := agent.Refused(t, enforce.InvalidInput, "post-create", `{"title":"A","tags":["Fresh"],"categories":["Local"]}`)
	for id := range strings.FieldsSeq(l.stored(t, "SELECT term_id FROM wp_terms WHERE name = 'Local'")) {
		says(t, both, `"id":`+id)
	}

	keyed := func() gatewaytest.Reply {
		return agent.Agent.Do(t, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"post-create","arguments":{"title":"Keyed","tags":["K1","K2"]}}}`,
			"Idempotency-Key", "k", "Accept", "application/json, text/event-stream")
	}
	if first, again := keyed().Text("result.structuredContent.id"), keyed(); first == "" || again.Text("result.structuredContent.id") != first {
		t.Errorf("the first call made %q, and its repeat got %v", first, again)
	}
}

func TestNoTermIsCreatedForAPostThatWouldNotBeSaved(t *testing.T) {
	l := openTaggers(t)
	l.set(t, "{others_draft_post}", "post_password", "sesame")
	for _, c := range []struct {
		agent, tool, arguments string
		reason                 enforce.Reason
		words                  string
	}{
		{"own", "post-create", `"title":"A","categories":["Missing"]`, enforce.CapabilityNotPermitted, "manage_categories"},
		{"borrowed", "post-create", `"title":"A","categories":["Missing"]`, enforce.CapabilityNotPermitted, `"Missing" (category)`},
		{"borrowed", "post-create", `"title":"A","status":"publish"`, enforce.CapabilityNotPermitted, "publish_posts"},
		{"borrowed", "post-create", `"content":"<script>1</script>"`, enforce.CapabilityNotPermitted, "unfiltered_html"},
		{"borrowed", "post-create", `"title":""`, enforce.InvalidInput, "neither a title"},
		{"borrowed", "post-update", `"id":{others_draft_post}`, enforce.CapabilityNotPermitted, "edit_others_posts"},
		{"borrowed", "post-update", `"id":{own_draft_post},"old_text":"absent","new_text":""`, enforce.InvalidInput, "does not occur"},
		{"manager", "post-create", `"title":"A","author":9999`, enforce.InvalidInput, "author 9999"},
		{"manager", "post-create", `"title":"A","status":"whatever"`, enforce.InvalidInput, "Unknown status"},
		{"manager", "post-update", `"id":{others_draft_post},"sticky":true`, enforce.InvalidInput, "sticky"},
		{"bounded", "post-create", `"title":"A","categories":[1,"Missing"]`, enforce.PolicyDenied, "Too many."},
		{"thrifty", "post-create", `"title":"A"`, enforce.BudgetExhausted, "None was created"},
	} {
		says(t, l.as(t, c.agent).Refused(t, c.reason, c.tool, `{"tags":["One","Two"],`+c.arguments+`}`), c.words)
	}

	l.has(t, l.as(t, "bounded").Allowed(t, "post-create", `{"title":"A","categories":[1],"tags":["C","Allowed"]}`), "created_terms.0.name", "Allowed")

	asker := l.as(t, "asker")
	const needsApproval = `{"title":"A","tags":["One"],"categories":["Missing"]}`
	held := asker.Refused(t, enforce.ApprovalRequired, "post-create", needsApproval)
	says(t, held, "neither saved nor held")
	l.accept(t, held)
	equal(t, l.termsOf(t, asker.Allowed(t, "post-create", needsApproval).Text("id")), "Missing,One")

	manager := l.as(t, "manager")
	const publication = `{"title":"Out","status":"publish","tags":["Two"],"categories":["Third"]}`
	held = manager.Call(t, "post-create", publication)
	says(t, held, `"name":"Third"`)
	l.has(t, manager.Refused(t, enforce.ApprovalRequired, "post-create", publication), "data.approval.id", held.Text("data.approval.id"))
	l.accept(t, held)
	equal(t, l.termsOf(t, "(SELECT ID FROM wp_posts WHERE post_title = 'Out' AND post_type = 'post')"), "Third,Two")
}

func TestNoTermIsCreatedForAPostThatCannotBeHeld(t *testing.T) {
	l := lab{gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: taggers, Top: "approvals: {max_pending: 1}"})}
	agent := l.as(t, "manager")
	agent.Refused(t, enforce.ApprovalRequired, "post-create", `{"title":"A","status":"publish"}`)
	says(t, agent.Refused(t, enforce.RateLimited, "post-create", `{"title":"B","status":"publish","tags":["Unused"]}`), "approvals.max_pending")
	equal(t, l.stored(t, "SELECT COUNT(*) FROM wp_terms WHERE name = 'Unused'"), "0")
}

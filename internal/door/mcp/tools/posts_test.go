package tools_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/test/gatewaytest"
)

func TestAPostOfAnyTypeIsCreatedAsADraft(t *testing.T) {
	l := open(t, "")
	drafter := l.as(t, "drafter")
	created := drafter.Allowed(t, "post-create", `{"title":"Fish","content":"<p>Été</p>","categories":[1],"excerpt":null}`)
	l.has(t, created, "status", "draft", "title", "Fish", "content", "", "_links", "")
	equal(t, l.stored(t, "SELECT post_status, post_content FROM wp_posts WHERE ID = "+created.Text("id")), "draft <p>Été</p>")
	says(t, drafter.Refused(t, enforce.CapabilityNotPermitted, "post-create", `{"title":"A","status":"publish"}`), "publish_posts")
	says(t, drafter.Refused(t, enforce.CapabilityNotPermitted, "post-create", `{"title":"A","type":"page"}`), "edit_pages")
	l.has(t, l.as(t, "librarian").Allowed(t, "post-create", `{"title":"A","type":"book"}`), "type", "book", "status", "draft")
}

func TestAWriteNamesWhatWordPressDropped(t *testing.T) {
	l := open(t, "")
	l.Site.Plugin(t, "fields", `add_action('init', function () {
		register_post_meta('post', 'rendered', ['show_in_rest' => true, 'single' => true]);
		register_post_status('drafted', ['protected' => true]);
	});`)
	l.Restart(t)
	person := l.as(t, "person")
	created := person.Allowed(t, "post-create", `{"title":"A","status":"drafted","categories":[1,999],"meta":{"rendered":"yes","unknown":1}}`)
	l.has(t, created, "status", "drafted", "not_saved", "[meta: unknown categories: 999]", "replayed", "")
	l.has(t, person.Allowed(t, "post-get", `{"id":`+created.Text("id")+`}`), "meta.rendered", "yes", "categories", "[1]")
	l.has(t, person.Allowed(t, "post-update", `{"id":{own_draft_post},"categories":[1],"meta":{"rendered":null}}`), "not_saved", "")
	l.has(t, person.Allowed(t, "post-update", `{"id":{own_draft_post},"tags":[999],"featured_media":999}`), "not_saved", "[tags: 999 featured_media: 999]")
}

// An approval is found again by the fingerprint of its call, so one id means one call.
func TestAWriteIsTheCallThatRESTWouldSend(t *testing.T) {
	l := open(t, `wp_update_post(['ID' => {own_draft_post}, 'post_content' => 'one two']);`)
	l.Reconfigure(t, gatewaytest.Config{Agents: `asker:
  user: administrator
  grant_with_approval: [edit_posts, edit_published_posts, delete_posts, manage_categories, moderate_comments]
  tools: {allow_write_tools: true}`})
	asker := l.as(t, "asker")
	const draft = "/posts/{own_draft_post}"
	for _, c := range []struct{ tool, arguments, method, route, body string }{
		{"post-create", `{"title":"A","tags":[],"slug":null}`, "POST", "/posts", `{"title":"A","tags":[],"status":"draft"}`},
		{"post-update", `{"id":{own_draft_post},"excerpt":"","sticky":false}`, "POST", draft, `{"excerpt":"","sticky":false}`},
		{"post-update", `{"id":{own_draft_post},"old_text":"two","new_text":"2"}`, "POST", draft, `{"content":"one 2"}`},
		{"post-delete", `{"id":{own_draft_post}}`, "DELETE", draft, ""},
		{"post-delete", `{"id":{own_draft_post},"force":true}`, "DELETE", draft + "?force=true", ""},
		{"term-create", `{"name":"Fish"}`, "POST", "/categories", `{"name":"Fish"}`},
		{"comment-set_status", `{"id":{held_comment},"status":"spam"}`, "POST", "/comments/{held_comment}", `{"status":"spam"}`},
	} {
		overREST := asker.Agent.Refused(t, enforce.ApprovalRequired, c.method, "/wp-json/wp/v2"+c.route, c.body)
		l.has(t, asker.Refused(t, enforce.ApprovalRequired, c.tool, c.arguments), "data.approval.id", overREST.Text("data.approval.id"))
	}
}

func TestCustomTaxonomiesGoByTheirNames(t *testing.T) {
	l := open(t, "")
	l.Site.Plugin(t, "genre", `add_action('init', fn() => register_taxonomy('genre', 'book', ['show_in_rest' => true, 'rest_base' => 'genres']), 20);`)
	l.Restart(t)
	person := l.as(t, "person")
	term := person.Allowed(t, "term-create", `{"taxonomy":"genre","name":"Sagas"}`).Text("id")
	person.Allowed(t, "post-update", `{"id":{own_draft_book},"type":"books","terms":{"genre":[`+term+`]}}`)
	l.has(t, person.Allowed(t, "post-get", `{"id":{own_draft_book},"type":"book"}`), "genres.0", term)
	person.Allowed(t, "post-update", `{"id":{own_draft_book},"type":"book","terms":{"genre":[]}}`)
	l.has(t, person.Allowed(t, "term-list", `{"taxonomy":"genre","post":{own_draft_book}}`), "total", "0")
}

func TestAListIsPagedAndCountsNothingHidden(t *testing.T) {
	l := open(t, `wp_update_post(['ID' => {own_publish_post}, 'post_title' => 'Fish & chips']);`)
	drafter := l.as(t, "drafter")
	l.has(t, drafter.Allowed(t, "post-list", `{"search":"chips"}`), "items.0.title", "Fish & chips", "total", "1", "next_page", "", "items.0.content", "")
	l.has(t, drafter.Allowed(t, "post-list", `{"status":"draft"}`), "items.0.id", "{own_draft_post}", "total", "1")
	l.has(t, drafter.Allowed(t, "post-list", `{"status":"draft","per_page":1}`), "total", "", "total_at_most", "2", "next_page", "2")
	l.has(t, drafter.Allowed(t, "post-list", `{"search":"chips","after":"2020-01-01"}`), "total", "1")
	l.has(t, drafter.Allowed(t, "post-list", `{"search":"chips","before":"2020-01-01"}`), "total", "0")
	l.as(t, "reader").Refused(t, enforce.CapabilityNotPermitted, "post-list", `{"status":"draft"}`)

	published := strings.Fields(l.stored(t, "SELECT ID FROM wp_posts WHERE post_type = 'post' AND post_status = 'publish' ORDER BY ID"))
	var seen []string
	for page := "1"; page != "" && len(seen) <= len(published); {
		result := drafter.Allowed(t, "post-list", `{"orderby":"id","order":"asc","per_page":1,"page":`+page+`}`)
		l.has(t, result, "total", fmt.Sprint(len(published)))
		seen, page = append(seen, result.Column("items", "id")...), result.Text("next_page")
	}
	if len(published) < 2 || !slices.Equal(seen, published) {
		t.Errorf("the pages gave %v, want %v", seen, published)
	}
}

func TestAPostIsRawOnlyForWhoeverMayEditIt(t *testing.T) {
	l := open(t, `foreach ([{own_draft_post}, {own_publish_post}] as $id) wp_update_post(['ID' => $id, 'post_content' => '<!-- wp:paragraph --><p>A</p><!-- /wp:paragraph -->']);
		wp_update_post(['ID' => {others_publish_post}, 'post_content' => 'Secret', 'post_password' => 'open']);
		wp_update_post(['ID' => {own_draft_page}, 'post_content' => str_repeat('é', 50000) . 'end']);`)
	drafter, person := l.as(t, "drafter"), l.as(t, "person")
	l.has(t, drafter.Allowed(t, "post-get", `{"id":{own_draft_post}}`), "content_format", "raw", "content", "<!-- wp:paragraph --><p>A</p><!-- /wp:paragraph -->")
	for _, agent := range []string{"drafter", "visitor", "asker", "subscriber"} {
		l.has(t, l.as(t, agent).Allowed(t, "post-get", `{"id":{own_publish_post}}`), "content_format", "rendered")
	}
	drafter.Refused(t, enforce.CapabilityNotPermitted, "post-get", `{"id":{others_draft_post}}`)
	l.has(t, drafter.Allowed(t, "post-get", `{"id":{others_publish_post}}`), "content", "", "excerpt", "", "password_protected", "true")
	says(t, drafter.Allowed(t, "post-get", `{"id":{others_publish_post},"password":"open"}`), "Secret")
	l.has(t, person.Allowed(t, "post-get", `{"id":{others_publish_post}}`), "content", "Secret", "password", "")

	l.has(t, person.Allowed(t, "post-get", `{"id":{own_draft_page},"type":"page"}`), "content", strings.Repeat("é", 50000), "next_offset", "50000")
	l.has(t, person.Allowed(t, "post-get", `{"id":{own_draft_page},"type":"page","offset":50000}`), "content", "end", "next_offset", "")

	before := l.Site.Fingerprint(t)
	for tool, more := range map[string]string{"post-get": "", "post-update": `,"title":"A"`, "post-delete": ""} {
		says(t, drafter.Call(t, tool, `{"id":{own_draft_page}`+more+`}`), `set "type" to one of: page`)
		says(t, person.Call(t, tool, `{"id":{own_draft_page}`+more+`}`), `set "type" to one of: page`)
	}
	equal(t, l.Site.Fingerprint(t), before)
}

func TestAnUpdateReplacesExactlyOnePassage(t *testing.T) {
	l := open(t, `wp_update_post(['ID' => {own_draft_post}, 'post_excerpt' => 'Kept', 'post_content' => wp_slash('<p>one \\ two two, aaa</p>')]);`)
	const query = "SELECT post_content, post_excerpt FROM wp_posts WHERE ID = {own_draft_post}"
	drafter, asker := l.as(t, "drafter"), l.as(t, "asker")
	invalid(t, drafter, "post-update", `{"id":{own_draft_post},"old_text":"three","new_text":"x"}`, "does not occur")
	invalid(t, drafter, "post-update", `{"id":{own_draft_post},"old_text":"two","new_text":"x"}`, "more than once")
	invalid(t, drafter, "post-update", `{"id":{own_draft_post},"old_text":"aa","new_text":"x"}`, "more than once")
	drafter.Refused(t, enforce.CapabilityNotPermitted, "post-update", `{"id":{own_draft_post},"old_text":"one","new_text":"<script>1</script>"}`)
	drafter.Refused(t, enforce.CapabilityNotPermitted, "post-update", `{"id":{others_draft_post},"old_text":"absent","new_text":"x"}`)

	l.has(t, drafter.Allowed(t, "post-update", `{"id":{own_draft_post},"old_text":"one","new_text":"$1","title":"New"}`), "title", "New")
	equal(t, l.stored(t, query), `<p>$1 \ two two, aaa</p> Kept`)
	drafter.Allowed(t, "post-update", `{"id":{own_draft_post},"excerpt":""}`)
	equal(t, l.stored(t, query), `<p>$1 \ two two, aaa</p> `)

	const removal = `{"id":{own_draft_post},"old_text":", aaa","new_text":""}`
	l.accept(t, asker.Refused(t, enforce.ApprovalRequired, "post-update", removal))
	equal(t, l.stored(t, query), `<p>$1 \ two two</p> `)
	l.has(t, asker.Allowed(t, "post-update", removal), "replayed", tools.ReplayNote)
	invalid(t, drafter, "post-update", removal, "made already")
}

func TestADeletionIsHeldAndTrashesUnlessForced(t *testing.T) {
	l := open(t, "")
	const query = "SELECT post_status FROM wp_posts WHERE ID = {own_draft_post}"
	drafter, person := l.as(t, "drafter"), l.as(t, "person")
	held := drafter.Refused(t, enforce.ApprovalRequired, "post-delete", `{"id":{own_draft_post},"force":false}`)
	status := `{"id":"` + held.Text("data.approval.id") + `"}`
	l.has(t, drafter.Allowed(t, "approval-status", status), "status", "pending")
	person.Refused(t, enforce.NotFound, "approval-status", status)
	l.accept(t, held)
	equal(t, l.stored(t, query), "trash")
	l.has(t, drafter.Allowed(t, "approval-status", status), "status", "accepted", "result.body.status", "trash")
	l.has(t, drafter.Allowed(t, "post-delete", `{"id":{own_draft_post}}`), "status", "trash")

	l.has(t, person.Allowed(t, "post-delete", `{"id":{own_draft_post},"force":true}`), "deleted", "true", "id", "{own_draft_post}")
	equal(t, l.stored(t, query), "")
}

func TestAnAgentSeesItselfAndOnlyItsOwnChanges(t *testing.T) {
	l := open(t, "")
	drafter := l.as(t, "drafter")
	drafter.Allowed(t, "post-create", `{"title":"A"}`)
	drafter.Allowed(t, "post-update", `{"id":{own_draft_post},"title":"B"}`)
	first := drafter.Allowed(t, "ops-recent_changes", `{"per_page":1}`)
	l.has(t, first, "items.0.route", "/wp/v2/posts/{own_draft_post}", "items.1", "")
	l.has(t, drafter.Allowed(t, "ops-recent_changes", `{"per_page":1,"before":"`+first.Text("next_before")+`"}`), "items.0.route", "/wp/v2/posts", "next_before", "")
	l.has(t, l.as(t, "editor").Allowed(t, "ops-recent_changes", `{}`), "items", "[]")
	l.has(t, drafter.Allowed(t, "system-ping", `{}`), "agent", "drafter", "capabilities", "[delete_posts edit_posts read]", "wordpress.home", l.Site.URL)
}

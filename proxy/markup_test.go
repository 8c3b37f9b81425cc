package proxy_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/wptest"
)

const (
	mapFrame   = `<iframe src="https://maps.example/a" width="600"></iframe>`
	redText    = `<mark style="background-color:rgba(0, 0, 0, 0);color:#cf2e2e" class="has-inline-color">red</mark>`
	wayThere   = "<!-- wp:paragraph -->\n<p>Thw way to our shop is short, and it leads past the old mill, over the bridge and along the " + redText + " wall of the park.</p>\n<!-- /wp:paragraph -->"
	postAndMap = wayThere + "\n\n<!-- wp:html -->\n" + mapFrame + "\n<script>track()</script>\n<!-- /wp:html -->"

	markupAgents = `borrower: {user: administrator, grant: [edit_posts, edit_others_posts], tools: {allow: [post.update]}}
editor: {user: editor, role: editor, tools: {allow: [post.update]}}
author: {user: author, role: author, tools: {allow: [post.update]}}
asker: {user: editor, role: editor, grant_with_approval: [edit_published_posts], tools: {allow: [post.update]}}
blind: {user: administrator, grant: [edit_posts], grant_with_approval: [edit_others_posts, edit_published_posts], tools: {allow: [post.update]}}`
)

// storedDraft stores a draft of the author's, as a person who may store any markup would.
func storedDraft(t *testing.T, site *wptest.Site, content string) (id string) {
	t.Helper()
	body := fmt.Sprintf(`{"author":%d,"content":%q}`, site.Users["author"].ID, content)
	return gatewaytest.Reply(site.Direct(t, "administrator", "POST", postsURL, body)).Text("id")
}

func contentOf(text string) string { return `{"content":` + strconv.Quote(text) + `}` }

func wantAll(t *testing.T, said string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(said, part) {
			t.Errorf("%q\nlacks %q", said, part)
		}
	}
}

func TestStoredMarkupThatAnEditLeavesUntouchedIsKept(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: markupAgents})
	wantStored := func(t *testing.T, id, want string) {
		t.Helper()
		if got := g.Site.Rows(t, `SELECT post_content FROM wp_posts WHERE ID = ?`, id)[0][0]; got != want {
			t.Errorf("the post holds %q, want %q", got, want)
		}
	}
	with := func(word string) string { return strings.Replace(postAndMap, "Thw", word, 1) }
	batch := func(id string, contents ...string) string {
		for i, content := range contents {
			contents[i] = `{"path":"/wp/v2/posts/` + id + `","body":` + contentOf(content) + `}`
		}
		return `{"requests":[` + strings.Join(contents, ",") + `]}`
	}

	for name, reason := range map[string]enforce.Reason{"borrower": enforce.CapabilityNotPermitted, "editor": enforce.ApprovalRequired} {
		t.Run("by the "+name, func(t *testing.T) {
			agent, id := g.Agent(t, name), storedDraft(t, g.Site, postAndMap)
			mcptest.Connect(t, agent).Allowed(t, "post-update", `{"id":`+id+`,"old_text":"Thw","new_text":"The"}`)
			wantStored(t, id, with("The"))
			agent.Allowed(t, "POST", postsURL+"/"+id, contentOf(with("Our")))
			agent.Allowed(t, "POST", "/wp-json/batch/v1", batch(id, with("One"), with("This")))
			wantStored(t, id, with("This"))

			for _, body := range []string{
				contentOf(strings.Replace(postAndMap, "track()", "steal()", 1)),
				contentOf(postAndMap + postAndMap),
				`{"excerpt":` + strconv.Quote(postAndMap) + `}`,
			} {
				agent.Refused(t, reason, "POST", postsURL+"/"+id, body)
			}
			agent.Refused(t, reason, "POST", "/wp-json/batch/v1", batch(id, wayThere, postAndMap))
			agent.Allowed(t, "POST", postsURL+"/"+id, contentOf(wayThere))
			agent.Refused(t, reason, "POST", postsURL+"/"+id, contentOf(postAndMap)) // Only a revision has it now.
		})
	}

	t.Run("and another field does not change how it is read", func(t *testing.T) {
		agent := g.Agent(t, "borrower")
		target := postsURL + "/" + storedDraft(t, g.Site, postAndMap+`<script>run(job.title, "</textarea><img src=x onerror=a()>")</script>`)
		for _, body := range []string{
			`{"excerpt":"<textarea>"}`, `{"excerpt":{"raw":"<b id='job' title='a()'></b>"}}`, `{"meta":{"footnotes":"[{\"id\":\"a\",\"content\":\"<textarea>\"}]"}}`,
		} {
			wantAll(t, agent.Refused(t, enforce.CapabilityNotPermitted, "POST", target, body).Text("message"), "how the markup in the post's content is read")
		}
		agent.Allowed(t, "POST", target, `{"title":"[New] 1 < 2 <em>ways</em>","excerpt":"<p>Short [&hellip;]</p>\n","meta":{"footnotes":"[{\"id\":\"n1\",\"content\":\"<i>See</i> [1]\"}]"}}`)
	})

	t.Run("but a user who cannot store it is told who can", func(t *testing.T) {
		author, id := g.Agent(t, "author"), storedDraft(t, g.Site, postAndMap)
		said := mcptest.Connect(t, author).Refused(t, enforce.CapabilityNotPermitted, "post-update", `{"id":`+id+`,"old_text":"Thw","new_text":"The"}`).Said
		wantAll(t, said, `the <iframe> element from its "content"`, "line 6", "the role editor or administrator", "Do not take that markup out")
	})

	t.Run("an inline colour passes and is no loss", func(t *testing.T) {
		for _, name := range []string{"borrower", "editor", "author"} {
			g.Agent(t, name).Allowed(t, "POST", postsURL, contentOf(wayThere))
			g.Agent(t, name).Allowed(t, "POST", postsURL+"/"+storedDraft(t, g.Site, wayThere), contentOf(wayThere+name))
		}
	})

	t.Run("a refusal names all that is added, and gives one piece of advice", func(t *testing.T) {
		added := `{"title":"<h1>A</h1>","content":` + strconv.Quote(postAndMap+"\n<p onclick=\"a()\">b</p>\n<style>p{}</style>") + `}`
		for _, name := range []string{"borrower", "author"} {
			target := postsURL + "/" + storedDraft(t, g.Site, postAndMap)
			said := g.Agent(t, name).Refused(t, enforce.CapabilityNotPermitted, "POST", target, added).Text("message")
			wantAll(t, said, `the <h1> element in "title" (line 1, at "<h1>")`, `the onclick attribute of <p> in "content" (line 9, at "<p onclick=\"a()\">")`,
				`the <style> element in "content" (line 10, at "<style>")`, "Send the call again without what it adds")
			if strings.Contains(said, "iframe") || strings.Contains(said, "will not help") {
				t.Errorf("%s is told %q", name, said)
			}
			said = g.Agent(t, name).Refused(t, enforce.CapabilityNotPermitted, "POST", postsURL, contentOf(strings.Repeat("<embed>", 13))).Text("message")
			wantAll(t, said, "; and 3 more needs")
		}
		// Leaving the markup out would not be enough here.
		said := g.Agent(t, "borrower").Refused(t, enforce.CapabilityNotPermitted, "POST", postsURL, `{"status":"publish","content":"<embed>"}`).Text("message")
		wantAll(t, said, "will not help")
	})

	t.Run("a refusal quotes nothing that the agent may not read", func(t *testing.T) {
		id := storedDraft(t, g.Site, postAndMap)
		g.Site.Exec(t, `UPDATE wp_posts SET post_status = 'publish' WHERE ID = ?`, id)
		blind := mcptest.Connect(t, g.Agent(t, "blind"))
		refusal := blind.Refused(t, enforce.CapabilityNotPermitted, "post-update", `{"id":`+id+`,"old_text":"Thw","new_text":"<textarea>"}`)
		if all := refusal.Said + string(refusal.Body); strings.Contains(all, "maps.example") || strings.Contains(all, "script") {
			t.Errorf("the agent is told %s", all)
		}
		blind.Refused(t, enforce.ApprovalRequired, "post-update", `{"id":`+id+`,"old_text":"Thw","new_text":"The"}`)
	})

	t.Run("a write that drops the blocks or the text says so", func(t *testing.T) {
		flat := strings.NewReplacer("<!-- wp:paragraph -->", "", "<!-- /wp:paragraph -->", "").Replace(wayThere)
		for _, name := range []string{"borrower", "author"} {
			agent := g.Agent(t, name)
			wantAll(t, agent.Allowed(t, "POST", postsURL+"/"+storedDraft(t, g.Site, wayThere), contentOf(flat)).Text("dropped"), "drops all of the post's blocks.")
			tool := mcptest.Connect(t, agent).Allowed(t, "post-update", `{"id":`+storedDraft(t, g.Site, flat)+`,"content":"Short."}`)
			wantAll(t, tool.Text("dropped"), "drops most of the post's text.")
			reply := agent.Allowed(t, "POST", "/wp-json/batch/v1", batch(storedDraft(t, g.Site, wayThere), wayThere+"More.", "Short."))
			wantAll(t, reply.Text("responses.1.body.dropped"), "blocks and most of the post's text")
			if reply.Get("responses.0.body.dropped") != nil {
				t.Errorf("a write that only adds is answered with %s", reply)
			}
		}
		id := storedDraft(t, g.Site, wayThere)
		g.Site.Exec(t, `UPDATE wp_posts SET post_status = 'publish' WHERE ID = ?`, id)
		held := g.Agent(t, "asker").Refused(t, enforce.ApprovalRequired, "POST", postsURL+"/"+id, contentOf(flat))
		wantAll(t, held.Text("data.approval.preview.dropped"), "drops all of the post's blocks")
		wantAll(t, mcptest.Connect(t, g.Agent(t, "asker")).Refused(t, enforce.ApprovalRequired, "post-update", `{"id":`+id+`,"content":"Short."}`).Said, "drops all")
	})

	t.Run("nobody is named where nobody can store it", func(t *testing.T) {
		id := storedDraft(t, g.Site, postAndMap)
		g.Site.Plugin(t, "disallow", `define('DISALLOW_UNFILTERED_HTML', true);`)
		said := g.Agent(t, "borrower").Refused(t, enforce.CapabilityNotPermitted, "POST", postsURL+"/"+id, contentOf(with("The"))).Text("message")
		wantAll(t, said, "DISALLOW_UNFILTERED_HTML", "A person's save would remove it too")
	})
}

func TestOnANetworkOnlyASuperAdminIsSaidToKeepStoredMarkup(t *testing.T) {
	site := wptest.OpenNetwork(t)
	admin := gatewaytest.Start(t, site, gatewaytest.Config{Agents: "admin: {user: siteadmin, auth_source: user}"}).Agent(t, "admin")
	id := admin.Allowed(t, "POST", postsURL, `{"title":"A"}`).Text("id")
	site.PHP(t, `$GLOBALS['wpdb']->update($GLOBALS['wpdb']->posts, ['post_content' => stream_get_contents(STDIN)], ['ID' => `+id+`]);`, []byte(postAndMap))
	said := admin.Refused(t, enforce.CapabilityNotPermitted, "POST", postsURL+"/"+id, contentOf("The"+postAndMap)).Text("message")
	wantAll(t, said, "the <iframe> element", "Only a super admin")
}

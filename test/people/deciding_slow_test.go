//go:build slow

package people_test

import (
	"fmt"
	"io"
	"path"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestEachKindOfCallTakesItsOwnRights(t *testing.T) {
	site := wptest.Open(t)
	g := start(t, site, gatewaytest.Config{Agents: deciders, Site: "abilities: {lab/publish-post: {requires: [publish_posts]}}"})
	contributor, author, editor := g.signIn("contributor"), g.signIn("author"), g.signIn("editor")
	run := func(name string, test func(r rig)) {
		t.Run(name, func(t *testing.T) { test(rig{g.Gateway, t}) })
	}

	run("an edit of a passage is judged for its markup", func(r rig) {
		post := r.post("author", `{"content":"<p>One two</p>"}`)
		edit := func(text string) string {
			return mcptest.Connect(r.t, r.Agent(r.t, "asker")).Refused(r.t, enforce.ApprovalRequired, "post-update",
				`{"id":`+path.Base(post)+`,"edits":[{"old_text":"two","new_text":"`+text+`"}]}`).Text("data.approval.id")
		}
		r.refused(operator.ErrNotAllowed, `"unfiltered_html"`, r.accepting(author, edit(script)))
		r.accept(author, edit("three"), approval.Accepted)

		// An edit is made on the post as it is by then, so markup that has left the post meanwhile is not the edit's.
		kept := "<p>One two</p>" + strings.Repeat("<p>More</p>", 100)
		site.Direct(r.t, "administrator", "POST", post, `{"content":"`+kept+script+`"}`)
		id := edit("four")
		site.Direct(r.t, "administrator", "POST", post, `{"content":"`+kept+`"}`)
		r.accept(author, id, approval.Accepted)
	})

	run("a comment is as hidden as its post", func(r rig) {
		id := r.hold("asker", "POST", "/wp-json/wp/v2/comments", `{"post":{others_private_book},"content":"On the secret"}`)
		r.refused(approval.ErrNotFound, "", func() error { _, err := r.Operator().ShowApproval(r.t.Context(), editor, id); return err })
		r.accept(editor, r.hold("asker", "POST", "/wp-json/wp/v2/comments", `{"post":{others_publish_post},"content":"In the open"}`), approval.Accepted)
	})

	run("an upload is the agent's", func(r rig) {
		id := r.hold("asker", "POST", "/wp-json/wp/v2/media", "Some notes", "Content-Type", "text/plain", "Content-Disposition", `attachment; filename="notes.txt"`)
		download := func(by operator.Actor) error {
			return r.Operator().ShowUpload(r.t.Context(), by, id, 1, func(string, int64, io.Reader) error { return nil })
		}
		r.refused(approval.ErrNotFound, "", func() error { return download(author) })
		testkit.Must(r.t, download(editor))
		r.accept(editor, id, approval.Accepted)
		upload := r.changes(root)[0].ID
		testkit.Equal(r.t, "the editor's latest change", r.changes(editor)[0].ID, upload)
		r.refused(undo.ErrNotFound, "", func() error { _, err := r.Operator().ShowChange(r.t.Context(), author, upload); return err })
	})

	run("a change to a user is for those who edit users", func(r rig) {
		r.Agent(r.t, "free").Allowed(r.t, "POST", fmt.Sprint("/wp-json/wp/v2/users/", contributor.Person.UserID), `{"name":"Renamed"}`)
		r.refused(undo.ErrNotFound, "", func() error {
			_, err := r.Operator().ShowChange(r.t.Context(), editor, r.changes(root)[0].ID)
			return err
		})
	})

	run("a plugin's call needs its rule, or all that the agent's user holds", func(r rig) {
		ability := func(agent, name string) string {
			return r.hold(agent, "POST", "/wp-json/wp-abilities/v1/abilities/lab/"+name+"/run", `{"input":{"title":"By `+agent+`"}}`)
		}
		ruled, unseen := ability("asker", "publish-post"), ability("asker", "draft-post")
		r.refused(approval.ErrNotFound, "", r.accepting(author, ruled))
		r.accept(editor, ruled, approval.Accepted)
		r.refused(approval.ErrNotFound, "", r.accepting(editor, unseen))
		ofAnAuthor := ability("scribe", "undeclared-write")
		r.refused(approval.ErrNotFound, "", r.accepting(contributor, ofAnAuthor))
		r.accept(editor, ofAnAuthor, approval.Accepted)
		field := r.hold("asker", "POST", posts+"/{own_draft_post}", `{"a_plugins_parameter":"x"}`)
		r.refused(operator.ErrNotAllowed, "every right of the agent's WordPress user", r.accepting(editor, field))
	})

	run("a held read needs all that its agent may see", func(r rig) {
		id := r.hold("peeker", "GET", posts+"/{others_private_post}", "")
		r.refused(approval.ErrNotFound, "", r.accepting(author, id))
		r.accept(editor, id, approval.Accepted)
	})

	run("WordPress has the last word", func(r rig) {
		locked, kept, open := r.post("author", `{"title":"Locked"}`), r.post("author", `{"title":"Kept"}`), r.post("author", `{"title":"Open"}`)
		edit, trash := r.hold("asker", "POST", locked, `{"title":"x"}`), r.hold("asker", "DELETE", kept, "")
		publish, create := r.hold("asker", "POST", open, `{"status":"publish"}`), r.hold("asker", "POST", posts, `{"title":"New","status":"publish"}`)
		markup := r.hold("asker", "POST", open, `{"content":"`+script+`"}`)
		site.Plugin(r.t, "restrictions", fmt.Sprintf(`add_filter('map_meta_cap', fn($caps, $cap, $user, $args) =>
			$user == %d && (in_array($cap, ['publish_posts', 'unfiltered_html']) || in_array([$cap, $args[0] ?? 0], [['edit_post', %s], ['delete_post', %s]])) ? ['do_not_allow'] : $caps, 10, 4);`,
			editor.Person.UserID, path.Base(locked), path.Base(kept)))
		r.refused(approval.ErrNotFound, "", r.accepting(editor, edit))
		r.refused(operator.ErrNotAllowed, "WordPress does not let your account", r.accepting(editor, trash))
		r.refused(operator.ErrNotAllowed, `"publish_posts"`, r.accepting(editor, publish))
		r.refused(operator.ErrNotAllowed, `"publish_posts"`, r.accepting(editor, create))
		r.refused(operator.ErrNotAllowed, `"unfiltered_html"`, r.accepting(editor, markup))
	})

	run("a call whose object is gone can be cleared away", func(r rig) {
		post := r.post("author", `{"title":"Doomed"}`)
		id := r.hold("asker", "POST", post, `{"title":"x"}`)
		site.Direct(r.t, "author", "DELETE", post+"?force=true", "")
		r.accept(editor, id, approval.Void)
	})

}

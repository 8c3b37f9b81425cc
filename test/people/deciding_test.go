package people_test

import (
	"path"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

const deciders = `asker: {user: administrator, auth_source: user, ` + holdAll + `}
free: {user: administrator, auth_source: user}
scribe: {user: author, role: author, grant_with_approval: [publish_posts], tools: {allow_write_tools: true}}
peeker: {user: administrator, grant: [edit_posts], grant_with_approval: [read_private_posts]}`

func TestDecidingTakesThePersonsOwnRights(t *testing.T) {
	site := wptest.Open(t)
	g := start(t, site, gatewaytest.Config{Agents: deciders})
	contributor, author, editor := g.signIn("contributor"), g.signIn("author"), g.signIn("editor")
	run := func(name string, test func(r rig)) {
		t.Run(name, func(t *testing.T) { test(rig{g.Gateway, t}) })
	}

	run("a refusal names the capability, and is recorded", func(r rig) {
		id := r.hold("asker", "POST", r.post("contributor", `{"title":"Mine"}`), `{"status":"publish"}`)
		r.refused(operator.ErrNotAllowed, `Publishing needs the "publish_posts" capability`, r.accepting(contributor, id))
		r.refused(operator.ErrNotAllowed, `"publish_posts"`, r.rejecting(contributor, id))
		r.refused(approval.ErrNotFound, "no approval has that id", r.accepting(author, id))
		testkit.Equal(r.t, "the refusals", r.refusals(), []string{
			"author approval.accept not_found",
			"contributor approval.reject capability_not_permitted publish_posts",
			"contributor approval.accept capability_not_permitted publish_posts",
		})
		site.Requests(r.t)
		r.accept(editor, id, approval.Accepted)
		for _, request := range site.Requests(r.t) {
			if request.UserID == editor.Person.UserID && request.EffectiveMethod != "GET" && request.EffectiveMethod != "OPTIONS" {
				r.t.Errorf("the person's credential was used for %s %s", request.Method, request.URI)
			}
		}
	})

	run("a demotion counts at once", func(r rig) {
		id := r.hold("asker", "POST", r.post("author", `{"title":"Mine"}`), `{"status":"publish"}`)
		_, err := r.Operator().ShowApproval(r.t.Context(), author, id)
		testkit.Must(r.t, err)
		defer r.setRole("author", "author")
		r.setRole("author", "contributor")
		r.refused(operator.ErrNotAllowed, `"publish_posts"`, r.accepting(author, id))
		r.setRole("author", "subscriber")
		testkit.Equal(r.t, "what a subscriber sees", len(r.pending(author)), 0)
	})

	run("what the person may not do can be left out", func(r rig) {
		first, second := r.post("contributor", `{"title":"First"}`), r.post("contributor", `{"title":"Second"}`)
		item := func(post, body string) string {
			return `{"method":"POST","path":"` + strings.TrimPrefix(post, "/wp-json") + `","body":` + body + `}`
		}
		batch := func(items ...string) string {
			return r.hold("asker", "POST", "/wp-json/batch/v1", `{"requests":[`+strings.Join(items, ",")+`]}`)
		}
		set := mcptest.Connect(r.t, r.Agent(r.t, "asker")).Allowed(r.t, "post-update_many",
			`{"updates":[{"id":`+path.Base(first)+`,"title":"Set"},{"id":`+path.Base(second)+`,"status":"publish"}]}`).Text("approval.id")
		for _, hold := range []func() string{
			func() string { return set },
			func() string { return batch(item(first, `{"title":"Batch"}`), item(second, `{"status":"private"}`)) },
		} {
			id := hold()
			r.refused(operator.ErrNotAllowed, `Change 2: Publishing needs`, r.accepting(contributor, id))
			r.refused(operator.ErrNotAllowed, `Change 2: Publishing needs`, r.accepting(contributor, id, 1))
			r.refused(operator.ErrNotAllowed, `Change 2: Publishing needs`, r.rejecting(contributor, id))
			r.accept(contributor, id, approval.Partial, 2)
		}
		both := batch(item(first, `{"status":"publish"}`), item(second, `{"status":"publish","title":"Both"}`))
		r.refused(operator.ErrNotAllowed, "these changes either: 2.", r.accepting(contributor, both))
		mixed := batch(item(first, `{"title":"Mixed"}`), item(posts+"/{own_draft_post}", `{"title":"Hidden"}`))
		r.refused(approval.ErrNotFound, "", r.accepting(contributor, mixed, 2))
	})

	run("each step of an undo is checked again", func(r rig) {
		o, ctx := r.Operator(), r.t.Context()
		draft, published := r.post("author", `{"title":"Old"}`), r.post("author", `{"title":"Old","status":"publish"}`)
		r.Agent(r.t, "free").Allowed(r.t, "POST", published, `{"status":"draft"}`)
		r.Agent(r.t, "free").Allowed(r.t, "POST", draft, `{"title":"New"}`)
		plan, err := o.PlanUndo(ctx, author, r.changes(author)[:2], nil)
		testkit.Must(r.t, err)
		testkit.Equal(r.t, "the plan", []undo.State{plan[0].State, plan[1].State}, []undo.State{undo.Ready, undo.Ready})

		job := operator.UndoJob{ID: "plan", Stage: "planned", Steps: plan}
		_, err = o.SaveUndoJob(ctx, author, "", job, time.Now())
		testkit.Must(r.t, err)
		r.refused(undo.ErrNotFound, "", func() error { _, err := o.ShowUndoJob(ctx, editor, job.ID, time.Now()); return err })
		r.refused(undo.ErrNotFound, "", func() error { _, err := o.SaveUndoJob(ctx, editor, job.Stage, job, time.Now()); return err })
		r.refused(undo.ErrNotFound, "", func() error { _, err := o.Undo(ctx, contributor, plan, nil); return err })

		// A form names steps by their places, which shift when one is no longer shown.
		site.Exec(r.t, "UPDATE wp_posts SET post_author = 1 WHERE ID = ?", path.Base(draft))
		shorter, err := o.ShowUndoJob(ctx, author, job.ID, time.Now())
		testkit.Must(r.t, err)
		testkit.Equal(r.t, "the step that is left", shorter.Steps[0].State, undo.Skipped)
		site.Exec(r.t, "UPDATE wp_posts SET post_author = ? WHERE ID = ?", author.Person.UserID, path.Base(draft))

		defer r.setRole("author", "author")
		ended, err := o.Undo(ctx, author, plan, func(undo.Step) { r.setRole("author", "contributor") })
		testkit.Must(r.t, err)
		testkit.Equal(r.t, "the steps", []undo.State{ended[0].State, ended[1].State}, []undo.State{undo.Undone, undo.Skipped})
		testkit.Equal(r.t, "the note", ended[1].Note, enforce.PersonLacks("Publishing", "publish_posts"))
		testkit.Equal(r.t, "the status", site.Rows(r.t, "SELECT post_status FROM wp_posts WHERE ID = ?", path.Base(published))[0][0], "draft")
		testkit.Equal(r.t, "the record", r.refusals()[0], "author undo capability_not_permitted publish_posts")

		r.setRole("author", "subscriber")
		job, err = o.ShowUndoJob(ctx, author, job.ID, time.Now())
		testkit.Must(r.t, err)
		testkit.Equal(r.t, "the steps that a subscriber is shown", len(job.Steps), 0)
	})
}

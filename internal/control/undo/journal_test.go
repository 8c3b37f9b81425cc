package undo_test

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
)

func TestAnUndoIsTheOperatorsWhateverBecameOfTheAgent(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: `bound:
  user: administrator
  grant: [edit_posts]
  grant_with_approval: [publish_posts]
  budgets: [{limit: 3, per: 1h, suspend: true}]`})
	r.agent = r.Agent(t, "bound")
	before := r.rows(t)
	r.write(t, `POST posts {"title":"x"}`, `POST posts/902 {"title":"x"}`)
	held := r.agent.Refused(t, enforce.ApprovalRequired, http.MethodPost, "/wp-json/wp/v2/posts/901", `{"status":"publish"}`)
	if a, err := r.Operator().Accept(t.Context(), operator.Named("operator"), held.Text("data.approval.id")); err != nil || a.Status != approval.Accepted {
		t.Fatal(a, err)
	}
	r.agent.Refused(t, enforce.BudgetExhausted, http.MethodPost, "/wp-json/wp/v2/posts", `{"title":"y"}`)
	r.agent.Refused(t, enforce.AgentSuspended, http.MethodGet, "/wp-json/wp/v2/posts", "")

	wantSteps(t, r.apply(t, r.plan(t)[:1]), "undone: Put back date, date_gmt, slug, status. Mail, pings and feeds")
	r.Reconfigure(t, gatewaytest.Config{Agents: `other: {user: editor}`})
	wantSteps(t, r.apply(t, r.plan(t)), "undone: It was undone before.", "undone: Put back title.", "undone: Move it to the trash.")
	r.wantRows(t, before)

	writes := 0
	for entry, err := range audit.List(t.Context(), r.State.AuditDir, audit.Filter{Agent: "bound"}) {
		if err != nil {
			t.Fatal(err)
		}
		if entry.Door == audit.Operator && entry.Operator == "operator" && entry.Phase == audit.Running {
			writes++
		}
	}
	if changes := r.changes(t); writes != 3 || len(changes) != 3 || changes[0].UndoneBy != "operator" {
		t.Errorf("%d writes are recorded as the operator's, want 3; there are %d changes, and the last is %+v", writes, len(changes), changes[0])
	}
}

func TestSnapshotsAreSealedAndExpire(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: agents, Top: "undo: {keep: 2h}"})
	r.write(t, `POST posts/905 {"content":"x"}`)
	state := os.DirFS(r.State.Dir)
	if err := fs.WalkDir(state, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(state, path)
		for _, secret := range []string{"confidential figures", "sesame", "Protected"} {
			if bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds %q", path, secret)
			}
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}

	id := r.changes(t)[0].ID
	for _, age := range []time.Duration{time.Hour, 3 * time.Hour} {
		then, expired := time.Now().Add(age), age > 2*time.Hour
		_, getErr := (&undo.Journal{State: r.State, Now: func() time.Time { return then }}).Get(t.Context(), id)
		if err := r.State.Store.Sweep(t.Context(), then); err != nil {
			t.Fatal(err)
		}
		sealed, _ := r.State.Store.ChangeSnapshots(t.Context(), id)
		if errors.Is(getErr, undo.ErrNotFound) != expired || (len(sealed) == 0) != expired {
			t.Errorf("after %v: Get gives %v, and %d bytes are kept", age, getErr, len(sealed))
		}
	}
}

func TestAnUntitledPostIsNotNamedByItsProtectedText(t *testing.T) {
	r := newRig(t)
	r.Site.Exec(t, `UPDATE wp_posts SET post_title = '' WHERE ID = 905`)
	r.write(t, `POST posts/905 {"slug":"x"}`, `POST posts {"content":"Also confidential","password":"sesame"}`)
	for _, c := range r.changes(t) {
		if strings.Contains(c.Summary+c.Title, "confidential") {
			t.Errorf("the change is %+v", c)
		}
	}
}

func TestKeepingAChangeCostsFewCalls(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: agents + "\nbound: {user: administrator, grant: [edit_posts]}"})
	for _, name := range []string{"free", "bound"} {
		r.agent = r.Agent(t, name)
		r.write(t, `GET posts`)
		for call, want := range map[string]int{`POST posts {"title":"x"}`: 1, `POST posts/902 {"title":"` + name + `"}`: 2} {
			r.Site.Requests(t)
			if r.write(t, call); !r.changes(t)[0].Undoable() {
				t.Errorf("%s by %s cannot be undone", call, name)
			}
			if got := r.Site.Requests(t); len(got) != want {
				t.Errorf("%s by %s made the calls %+v, want %d", call, name, got, want)
			}
		}
	}
}

func TestAnOwnUsersEditsAndTrashingsCostFewCalls(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Top: "limits: {site_refresh: 1h}", Agents: `
editor: {user: editor, role: editor, unattended: ["DELETE /wp/v2/posts/{id}", "DELETE /wp/v2/pages/{id}"]}
author: {user: author, role: author, unattended: ["DELETE /wp/v2/posts/{id}"]}`})
	r.edit(t, `POST posts/900 {"content":"x","featured_media":999}`, `POST posts/905 {"featured_media":999}`, `POST pages {"title":"x","status":"publish"}`)
	page := r.Site.Rows(t, `SELECT MAX(ID) FROM wp_posts WHERE post_type = 'page'`)[0][0]
	// A trashing also lists the statuses of the comments, which no reply about the post shows.
	for _, row := range []struct {
		agent, call string
		want        int
	}{
		{"editor", `POST posts/900 {"title":"x"}`, 2},
		{"author", `POST posts/905 {"title":"x"}`, 2},
		{"editor", `DELETE posts/900`, 3},
		{"author", `DELETE posts/905`, 3},
		{"editor", `DELETE pages/` + page, 3},
	} {
		r.agent = r.Agent(t, row.agent)
		r.write(t, `GET posts?_fields=id`)
		r.Site.Requests(t)
		if r.write(t, row.call); !r.changes(t)[0].Undoable() {
			t.Errorf("%s by %s cannot be undone", row.call, row.agent)
		}
		if got := r.Site.Requests(t); len(got) != row.want {
			t.Errorf("%s by %s made the calls %+v, want %d", row.call, row.agent, got, row.want)
		}
	}
}

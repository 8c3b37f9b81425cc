package undo_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

// prose returns text that does not repeat itself. It has few words, which WordPress renders quickly.
func prose(size int) string {
	random, text := rand.New(rand.NewPCG(1, 2)), make([]byte, size)
	for i := range text {
		text[i] = 'a' + byte(random.IntN(26))
		if i%1000 == 500 {
			text[i] = ' '
		}
	}
	return string(text)
}

// storeSize counts the database and its write-ahead log.
func (r *rig) storeSize(t *testing.T) (size int64) {
	t.Helper()
	for _, suffix := range []string{"", "-wal"} {
		info, err := os.Stat(filepath.Join(r.State.Dir, store.FileName+suffix))
		if err != nil {
			t.Fatal(err)
		}
		size += info.Size()
	}
	return size
}

func TestTheStoreGrowsWithWhatChanged(t *testing.T) {
	text := "First " + prose(1_000_000) + " last"
	for name, edit := range map[string]func(*testing.T, *rig){
		"ten new titles": func(t *testing.T, r *rig) {
			for i := range 10 {
				r.agent.Allowed(t, "POST", "/wp-json/wp/v2/posts/902", fmt.Sprintf(`{"title":"%d"}`, i), "Idempotency-Key", fmt.Sprint("title", i))
			}
			r.agent.Allowed(t, "POST", "/wp-json/wp/v2/posts/902", `{"title":"3"}`, "Idempotency-Key", "title3").WantFields(t, map[string]string{"title.raw": "3"})
		},
		"a batch of edits that change nothing": func(t *testing.T, r *rig) {
			method, target, body := split(batch(append(slices.Repeat([]string{`POST posts/902?_fields=id {"title":"Dated"}`}, 23), `POST posts/902 {"title":"x"}`)...))
			r.agent.Allowed(t, method, target, body, "Idempotency-Key", "batch")
		},
		"small edits at both ends of the content": func(t *testing.T, r *rig) {
			for i := range 3 {
				r.write(t, fmt.Sprintf(`POST posts/902 {"content":"%d%s%[1]d"}`, i, text))
			}
			mcptest.Connect(t, r.agent).Allowed(t, "post-update", `{"id":902,"old_text":"First ","new_text":"Second "}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t) // a store that has been used has free pages to grow into
			r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID = 902`, text)
			before := r.storeSize(t)
			edit(t, r)
			// Most of this is the write-ahead log, which takes whole pages for each commit.
			if grown := r.storeSize(t) - before; grown > 2<<20 {
				t.Errorf("the store grew by %d bytes", grown)
			}
			r.apply(t, r.plan(t))
			r.wantPost(t, 902, "post_title, post_content", "Dated|"+text)
		})
	}
}

func TestHeldEditsOfALargePostAddLittleToTheStore(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: "asking: {user: administrator, grant: [edit_posts, edit_others_posts], grant_with_approval: [edit_published_posts]}"})
	r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID = 900`, prose(1_000_000))
	agent, before := r.Agent(t, "asking"), r.storeSize(t)
	for i := range 5 {
		held := agent.Do(t, "POST", "/wp-json/wp/v2/posts/900", fmt.Sprintf(`{"title":"%d"}`, i))
		if a, err := r.Operator().Accept(t.Context(), operator.Named("operator"), held.Text("data.approval.id")); err != nil || a.Status != approval.Accepted {
			t.Fatalf("%v ended as %+v, %v", held, a, err)
		}
	}
	if grown := r.storeSize(t) - before; grown > 2<<20 {
		t.Errorf("the store grew by %d bytes", grown)
	}

	text := prose(200_000)
	r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID = 900`, text+"old"+text)
	id := agent.Do(t, "POST", "/wp-json/wp/v2/posts/900", `{"content":"`+text+"new"+text+`"}`).Text("data.approval.id")
	if _, err := r.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil {
		t.Fatal(err)
	}
	held, err := r.Operator().Approvals.Held(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	sealed, _ := r.State.Store.HeldCall(t.Context(), id)
	if to := string(held.Preview.Changes[0].To); len(sealed) > store.SmallApproval || !strings.Contains(to, text[199_500:]+"new"+text[:500]) {
		t.Errorf("an accepted edit of one word keeps %d bytes, and shows %.100s", len(sealed), to)
	}
}

func TestAChangeThatWasStoredWithWholeSnapshotsIsUndone(t *testing.T) {
	r, text := newRig(t), prose(10_000)
	r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID = 902`, text)
	r.write(t, `POST posts/902 {"content":"`+text+`!"}`)
	id := r.changes(t)[0].ID
	whole := fmt.Sprintf(`{"subject":{"kind":"post","noun":"post","route":"/wp/v2/posts/902","creates":false,"writable":["content","title"]},
		"before":{"title":"Dated","link":"","modified":"2020-02-02T12:00:00","floating":false,"fields":{"content":%q,"title":"Dated"}},
		"after":{"title":"Dated","link":"","modified":"2020-02-03T12:00:00","floating":false,"fields":{"content":%q,"title":"Dated"}},
		"sent_at":"2020-02-03T10:00:00Z"}`, text, text+"!")
	if err := r.State.Store.ReplaceChangeSnapshots(t.Context(), id, r.State.Seal("snapshots "+id, []byte(whole))); err != nil {
		t.Fatal(err)
	}
	r.undoAll(t)
	r.wantPost(t, 902, "post_content", text)
}

func TestALongTextIsUndoneThroughFaultsAndSparedAfterAnEdit(t *testing.T) {
	text := prose(100_000)
	edit := `POST posts/902 {"content":` + strconv.Quote(text[:500]+"x"+text[600:]) + `}`
	type row struct {
		run  func(*testing.T, *rig)
		want string
	}
	each(t, map[string]row{
		"a write that got no answer": {func(t *testing.T, r *rig) {
			r.failing(t, afterItRan, "1")
			method, target, body := split(edit)
			r.agent.Do(t, method, target, body)
		}, text},
		"an undo that was interrupted": {func(t *testing.T, r *rig) {
			r.write(t, edit)
			r.failing(t, beforeItRuns, "1")
			steps, _ := r.Operator().Undo(t.Context(), operator.Named("operator"), r.plan(t), nil)
			wantSteps(t, steps, "failed")
		}, text},
		"a batch": {func(t *testing.T, r *rig) {
			r.write(t, batch(`POST posts/902 {"title":"x"}`, edit, `POST posts/902 {"content":""}`))
		}, text},
		"a person's edit since": {func(t *testing.T, r *rig) {
			r.write(t, edit)
			r.edit(t, `POST posts/902 {"content":"`+text+`!"}`)
		}, text + "!"},
	}, func(t *testing.T, r *rig, row row) {
		r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID = 902`, text)
		row.run(t, r)
		r.apply(t, r.plan(t))
		r.wantPost(t, 902, "post_title, post_content", "Dated|"+row.want)
	})
}

func TestABatchKeepsNoTextThatItDoesNotSend(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: agents, Top: "limits: {reply: 2MiB}"})
	r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID BETWEEN 901 AND 904`, prose(1_000_000))
	want := r.rows(t)
	var calls []string
	for id := 901; id <= 904; id++ {
		calls = append(calls, fmt.Sprintf(`POST posts/%d?_fields=id {"title":"x"}`, id))
	}
	r.write(t, batch(calls...))
	r.undoAll(t)
	r.wantRows(t, want)
}

func TestABatchOfLongPostsIsStillCheckedAndPreviewedWhole(t *testing.T) {
	r, text := newRig(t), prose(100_000)
	r.Reconfigure(t, gatewaytest.Config{Agents: agents + "\nasking: {user: administrator, grant: [edit_posts], grant_with_approval: [publish_posts]}"})
	r.Site.Exec(t, `UPDATE wp_posts SET post_content = ? WHERE ID IN (902, 905)`, text+iframe)
	method, target, body := split(batch(`POST posts/905 {"title":"x"}`))
	r.Agent(t, "author").Refused(t, enforce.CapabilityNotPermitted, method, target, body)

	method, target, body = split(batch(`POST posts/902 {"status":"publish"}`))
	id := r.Agent(t, "asking").Refused(t, enforce.ApprovalRequired, method, target, body).Text("data.approval.id")
	if held, err := r.Operator().Approvals.Held(t.Context(), id); err != nil || !strings.HasSuffix(held.Preview.Items[0].Content, text[50_000:]+iframe) {
		t.Errorf("the preview lacks the text: %v", err)
	}
	if a, err := r.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil || a.Status != approval.Accepted {
		t.Errorf("it ended as %+v, %v", a, err)
	}
}

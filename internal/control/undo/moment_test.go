package undo_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

// meanwhile has a person save a post once, at a hook of the next request that has the method.
func (r *rig) meanwhile(t *testing.T, hook, method, fields string) {
	t.Helper()
	r.Site.Plugin(t, "meanwhile", `add_filter('`+hook+`', function (mixed $response, array $handler, WP_REST_Request $request): mixed {
		if ($request->get_method() === '`+method+`' && preg_match('#^/wp/v2/posts/\d+#', $request->get_route()) && add_option('saved_meanwhile', 1)) {
			wp_update_post(['ID' => $request['id']] + `+fields+`);
		}
		return $response;
	}, 10, 3);`)
}

func (r *rig) wantPost(t *testing.T, id int, columns, want string) {
	t.Helper()
	if got := strings.Join(r.Site.Rows(t, `SELECT `+columns+` FROM wp_posts WHERE ID = ?`, id)[0], "|"); got != want {
		t.Errorf("the post has %.200q, want %.200q", got, want)
	}
}

func TestAnEditInTheSameMomentIsNotUndone(t *testing.T) {
	const content, title = `['post_content' => 'Theirs']`, `POST posts/902 {"title":"x"}`
	type row struct{ call, hook, theirs, step, post string }
	each(t, map[string]row{
		"just before the write": {title, beforeItRuns, content, "undone: Put back title.", "Dated|Theirs|draft|dated"},
		"just after it":         {`POST posts/902?_fields=id {"title":"x"}`, afterItRan, content, "undone: Put back title.", "Dated|Theirs|draft|dated"},
		"a status and a slug": {
			title, beforeItRuns, `['post_status' => 'publish', 'post_name' => 'theirs']`, "undone: Put back title.", "Dated|Saved since|publish|theirs",
		},
		"before an autosave": {`POST posts/902/autosaves {"title":"x"}`, beforeItRuns, content, "undone: Put back title.", "Dated|Theirs|draft|dated"},
		"within a batch":     {batch(title), beforeItRuns, content, "undone: Put back title.", "Dated|Theirs|draft|dated"},
		"before a publishing": {
			`POST posts/902 {"status":"publish"}`, beforeItRuns, content, "undone: Put back status.", "Dated|Theirs|draft|dated",
		},
		"the same field, just after": {
			`POST posts/902?_fields=id {"content":"x"}`, afterItRan, content, "skipped: It has been changed since: content.", "Dated|Theirs|draft|dated",
		},
		"before a write that changes nothing": {`POST posts/902 {"title":"Dated"}`, beforeItRuns, content, "impossible", "Dated|Theirs|draft|dated"},
	}, func(t *testing.T, r *rig, row row) {
		r.meanwhile(t, row.hook, "POST", row.theirs)
		r.write(t, row.call)
		wantSteps(t, r.apply(t, r.plan(t)), row.step)
		r.wantPost(t, 902, "post_title, post_content, post_status, post_name", row.post)
	})
}

func TestItemsOfABatchThatHideTheirRepliesAreEachUndone(t *testing.T) {
	r := newRig(t)
	want := r.rows(t)
	r.write(t, batch(`POST posts/902?_fields=id {"title":"x"}`, `POST posts/902?_fields=id {"status":"publish"}`, `POST posts/902?_fields=id {"title":"y"}`))
	r.undoAll(t)
	r.wantRows(t, want)
}

func TestASlugThatTheSaveClearedIsPutBack(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: "bound: {user: administrator, grant: [edit_posts]}"})
	r.Site.Exec(t, `UPDATE wp_posts SET post_status = 'pending' WHERE ID = 902`)
	r.agent = r.Agent(t, "bound")
	r.write(t, `POST posts/902 {"title":"x"}`)
	r.wantPost(t, 902, "post_title, post_name", "x|")
	r.undoAll(t)
	r.wantPost(t, 902, "post_title, post_name", "Dated|dated")
}

func TestAPassageIsReplacedInWhatAPersonHasJustSaved(t *testing.T) {
	const theirs = `['post_content' => 'Saved since, and added to']`
	type row struct{ hook, method, fields, content, overwritten string }
	each(t, map[string]row{
		"after the post was read":     {afterItRan, "GET", theirs, "Kept since, and added to", ""},
		"as the write arrives":        {beforeItRuns, "POST", theirs, "Kept since", "Saved since, and added to"},
		"a title, as the write comes": {beforeItRuns, "POST", `['post_title' => 'Theirs']`, "Kept since", ""},
		"after the write":             {afterItRan, "POST", `['post_content' => 'Kept since then']`, "Kept since then", ""},
	}, func(t *testing.T, r *rig, row row) {
		r.meanwhile(t, row.hook, row.method, row.fields)
		result := mcptest.Connect(t, r.agent).Allowed(t, "post-update", `{"id":902,"old_text":"Saved","new_text":"Kept"}`)
		r.wantPost(t, 902, "post_content", row.content)
		var want string
		if row.overwritten != "" {
			want = fmt.Sprintf("Revision %s holds it", r.Site.Rows(t, `SELECT ID FROM wp_posts WHERE post_content = ?`, row.overwritten)[0][0])
		}
		for _, said := range []string{result.Text("overwrote"), r.changes(t)[0].Caveat} {
			if !strings.Contains(said, want) || want == "" && said != "" {
				t.Errorf("the warning is %q, want %q", said, want)
			}
		}
	})
}

func TestAnAcceptedEditKeepsWhatAPersonSavesInThatMoment(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: "bound: {user: administrator, grant: [edit_posts], grant_with_approval: [edit_published_posts], tools: {allow: [post.update]}}"})
	r.Site.Exec(t, `UPDATE wp_posts SET post_status = 'publish' WHERE ID = 902`)
	id := mcptest.Connect(t, r.Agent(t, "bound")).Call(t, "post-update", `{"id":902,"old_text":"Saved","new_text":"Kept"}`).Text("data.approval.id")
	r.meanwhile(t, afterItRan, "GET", `['post_content' => 'Saved since, and added to']`)
	if a, err := r.Operator().Accept(t.Context(), operator.Named("operator"), id); !errors.Is(err, approval.ErrPostponed) {
		t.Fatalf("it ended as %+v, %v", a, err)
	}
	if _, err := r.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil {
		t.Fatal(err)
	}
	r.wantPost(t, 902, "post_content", "Kept since, and added to")
}

func TestAnOpenEditorsAutosaveMakesNoOlderRevisionCountAsOverwritten(t *testing.T) {
	r := newRig(t)
	r.edit(t, `POST posts/900/autosaves {"content":"Typing"}`, `POST posts/900 {"content":"First"}`, `POST posts/900 {"content":"Second"}`)
	// WordPress reuses a user's autosave, which then has the latest date and an early id.
	r.Site.Exec(t, `UPDATE wp_posts SET post_date = '2021-01-01', post_date_gmt = '2021-01-01' WHERE post_name = '900-revision-v1'`)
	if said := mcptest.Connect(t, r.agent).Allowed(t, "post-update", `{"id":900,"old_text":"Second","new_text":"Third"}`).Text("overwrote"); said != "" {
		t.Errorf("nobody saved meanwhile, and the result says %q", said)
	}
}

func TestAnUndoSaysWhoseTextItOverwrote(t *testing.T) {
	r := newRig(t)
	r.write(t, `POST posts/902 {"content":"x"}`)
	r.meanwhile(t, beforeItRuns, "POST", `['post_content' => 'Theirs']`)
	steps := r.apply(t, r.plan(t))
	revision := r.Site.Rows(t, `SELECT ID FROM wp_posts WHERE post_content = 'Theirs'`)[0][0]
	if !strings.Contains(steps[0].Note, "Revision "+revision+" holds it") {
		t.Errorf("the note is %q", steps[0].Note)
	}
}

func TestNoCallComesBetweenAPassagesCheckAndItsWrite(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: "bound: {user: administrator, grant: [edit_books], tools: {allow: [post.update]}}"})
	r.Site.Plugin(t, "authorless", `add_action('init', fn (): mixed => remove_post_type_support('book', 'author'), 99);`)
	r.Site.Exec(t, `UPDATE wp_posts SET post_status = 'draft' WHERE ID = 911`)
	r.Restart(t)
	// Whose post it is then takes a further look-up.
	client := mcptest.Connect(t, r.Agent(t, "bound"))
	client.Names(t)
	r.Site.Requests(t)
	client.Allowed(t, "post-update", `{"id":911,"type":"book","old_text":"Once","new_text":"Kept"}`)
	var calls string
	for _, request := range r.Site.Requests(t) {
		calls += request.EffectiveMethod + " " + request.Route + ", "
	}
	if !strings.Contains(calls, "/core/avatar, GET /wp/v2/books/911, POST /wp/v2/books/911") {
		t.Errorf("the calls are %s", calls)
	}
}

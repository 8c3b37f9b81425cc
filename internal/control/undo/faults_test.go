package undo_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
)

// failing makes the site fail the nth write from now on, before it runs or after.
func (r *rig) failing(t *testing.T, hook, nth string) {
	t.Helper()
	r.Site.Exec(t, `REPLACE INTO wp_options (option_name, option_value) VALUES ('writes', 0)`)
	r.Site.Plugin(t, "failing", `add_filter('`+hook+`', function (mixed $response, array $handler, WP_REST_Request $request): mixed {
		if ($request->get_method() !== 'GET' && update_option('writes', get_option('writes') + 1) && get_option('writes') == `+nth+`) {
			http_response_code(502);
			header('Content-Type: text/html');
			exit('<h1>Bad gateway</h1>');
		}
		return $response;
	}, 10, 3);`)
}

const beforeItRuns, afterItRan = "rest_request_before_callbacks", "rest_request_after_callbacks"

func TestAnInterruptedUndoCanBeRunAgain(t *testing.T) {
	type row struct{ call, hook, nth string }
	each(t, map[string]row{
		"before an edit is put back":       {`POST posts/900 {"title":"x"}`, beforeItRuns, "1"},
		"after an edit is put back":        {`POST posts/901 {"status":"publish"}`, afterItRan, "1"},
		"after a new post is trashed":      {`POST posts {"title":"x"}`, afterItRan, "1"},
		"between a post and its comments":  {`DELETE posts/900`, afterItRan, "1"},
		"with a trashed comment half way":  {`DELETE posts/900`, afterItRan, "3"},
		"between a page and its place":     {`DELETE pages/910`, afterItRan, "1"},
		"between the fields and the trash": {`POST posts/906 {"status":"publish","title":"x"}`, beforeItRuns, "2"},
	}, func(t *testing.T, r *rig, row row) {
		before := r.rows(t)
		r.write(t, row.call)
		r.failing(t, row.hook, row.nth)
		steps, _ := r.Operator().Undo(t.Context(), operator.Named("operator"), r.plan(t), nil)
		wantSteps(t, steps, "failed")
		r.undoAll(t)
		r.wantRows(t, before)
	})
}

func TestACancelledUndoStopsBetweenChanges(t *testing.T) {
	r := newRig(t)
	before := r.rows(t)
	r.write(t, `POST posts/902 {"title":"x"}`, `POST posts/902 {"title":"y"}`)
	ctx, cancel := context.WithCancel(t.Context())
	steps, err := r.Operator().Undo(ctx, operator.Named("operator"), r.plan(t), func(undo.Step) { cancel() })
	if wantSteps(t, steps, "undone", "ready"); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	wantSteps(t, r.apply(t, r.plan(t)), "undone: It was undone before.", "undone: Put back title.")
	r.wantRows(t, before)
}

func TestAnObjectThatCannotBeReadIsNotTakenForGone(t *testing.T) {
	each(t, map[string]string{
		"the site refuses":   `new WP_Error('closed', 'Closed.', ['status' => 403])`,
		"the route has gone": `new WP_Error('rest_no_route', 'No route.', ['status' => 404])`,
	}, func(t *testing.T, r *rig, answer string) {
		r.write(t, `POST posts {"title":"x"}`)
		plan := r.plan(t)
		r.Site.Plugin(t, "closed", `add_filter('rest_pre_dispatch', fn (mixed $result, WP_REST_Server $server, WP_REST_Request $request): mixed =>
			$request->get_route() === '/wp/v2/posts/1000' ? `+answer+` : $result, 10, 3);`)
		wantSteps(t, r.apply(t, plan), "failed: the site answered 40")
		wantSteps(t, r.plan(t), "skipped: It cannot be read")
	})
}

func TestAWriteWithAnUnknownOutcome(t *testing.T) {
	type row struct {
		call, hook, editor, want string
		restored                 bool
	}
	each(t, map[string]row{
		"an edit that ran":      {`POST posts/900 {"title":"x"}`, afterItRan, "", "undone: Put back title.", true},
		"a publishing that ran": {`POST posts/901 {"status":"publish"}`, afterItRan, "", "undone: Put back date", true},
		"a trashing that ran":   {`DELETE posts/900`, afterItRan, "", "undone: Restore it", true},
		"an edit that did not":  {`POST posts/900 {"title":"x"}`, beforeItRuns, "", "skipped: The write's outcome is unknown, and it has left no trace", true},
		"an edit, and someone else's": {
			`POST posts/900 {"title":"x"}`, afterItRan, `POST posts/900 {"title":"y"}`, "skipped: The write's outcome is unknown, and its changes cannot be told", false,
		},
		"a creation": {`POST posts {"title":"x"}`, afterItRan, "", "impossible: It is not known", false},
	}, func(t *testing.T, r *rig, row row) {
		want := r.rows(t)
		r.failing(t, row.hook, "1")
		method, target, body := split(row.call)
		if reply := r.agent.Do(t, method, target, body); reply.Status != http.StatusBadGateway || r.changes(t)[0].Outcome != audit.Unknown {
			t.Fatalf("%v, and the change is %+v", reply, r.changes(t)[0])
		}
		if row.editor != "" {
			r.edit(t, row.editor)
		}
		if !row.restored {
			want = r.rows(t)
		}
		wantSteps(t, r.apply(t, r.plan(t)), row.want)
		r.wantRows(t, want)
	})
}

func TestAFailedWriteThatAPersonRepeatedLaterIsSpared(t *testing.T) {
	r := newRig(t)
	r.failing(t, beforeItRuns, "1")
	r.agent.Do(t, http.MethodPost, "/wp-json/wp/v2/posts/902", `{"status":"publish"}`)
	r.edit(t, `POST posts/902 {"status":"publish"}`)
	r.Site.Exec(t, `UPDATE wp_posts SET post_modified_gmt = post_modified_gmt + INTERVAL 1 HOUR WHERE ID = 902`)
	wantSteps(t, r.plan(t), "skipped: The write's outcome is unknown, and its changes cannot be told")
}

package undo_test

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
)

// failAfterSaving has the site do what a call asks, and then answer with the error that its "fail" names.
func (r *rig) failAfterSaving(t *testing.T) {
	t.Helper()
	r.Site.Plugin(t, "late", `add_filter('rest_request_after_callbacks', fn (mixed $response, array $handler, WP_REST_Request $request): mixed =>
		$request['fail'] ? new WP_Error($request['fail'], 'No.', ['status' => 400, 'params' => $request['fail'] === 'rest_missing_callback_param' ? ['sku'] : ['sku' => 'No.']]) : $response, 10, 3);`)
}

func TestAnErrorAfterTheSaveIsNotTakenForARefusal(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: "free: {user: administrator, auth_source: user, budgets: [{limit: 100, per: 1h}]}"})
	r.failAfterSaving(t)
	left := func() any { return r.agent.Allowed(t, "GET", "/_gateway/v1/whoami", "").Get("budgets.0.remaining") }
	for call, saves := range map[string]bool{
		`POST posts {"title":"a","status":"publish","fail":"rest_cannot_create"}`:                                                              true,
		`POST pages {"content":"b","fail":"rest_invalid_param"}`:                                                                               true,
		`POST posts/902 {"status":"publish","fail":"rest_forbidden"}`:                                                                          true,
		`POST posts/903 {"title":"c","fail":"rest_no_route"}`:                                                                                  true,
		`POST posts/904 {"title":"d","fail":"rest_missing_callback_param"}`:                                                                    true,
		`DELETE posts/905?fail=rest_post_invalid_id`:                                                                                           true,
		`POST tags {"name":"Plums","fail":"term_exists"}`:                                                                                      true,
		`POST comments {"post":900,"content":"It's e","fail":"comment_flood"}`:                                                                 true,
		`POST settings {"title":"f","fail":"rest_invalid_field"}`:                                                                              true,
		`POST users/3 {"nickname":"g","fail":"rest_user_invalid_id"}`:                                                                          true,
		batch(`POST posts/901 {"title":"h","fail":"empty_content"}`):                                                                           true,
		`POST comments {"post":900.0,"content":"m","fail":"comment_flood"}`:                                                                    true,
		`POST posts {"title":"n","author":3.0,"fail":"rest_forbidden"}`:                                                                        true,
		`POST posts {"title":"k","author":3,"fail":"rest_forbidden"}`:                                                                          true,
		`POST comments {"post":900,"content":"l","author_name":"Guest","author_email":"g@example.org","status":"hold","fail":"comment_flood"}`: true,

		`POST posts {"title":"i","author":999}`:  false,
		`POST posts {"title":"Dated","date":""}`: false,
		`POST posts/900 {"password":"j"}`:        false,
		`DELETE posts/906`:                       false,
		`POST tags {"name":"Apples"}`:            false,
	} {
		method, target, body := split(call)
		budget, changes, site := left(), len(r.changes(t)), r.Site.Fingerprint(t)
		reply := r.agent.Do(t, method, target, body)
		if saved, spent, kept := r.Site.Fingerprint(t) != site, left() != budget, len(r.changes(t)) > changes; saved != saves || spent != saves || kept != saves {
			t.Errorf("%s got %v: saved %t, spent a unit %t, kept as a change %t; want all %t", call, reply, saved, spent, kept, saves)
		}
	}
	var creations []string
	for i := range 25 {
		creations = append(creations, fmt.Sprintf(`POST posts {"title":"Number %d","fail":"rest_forbidden"}`, i))
	}
	before := len(r.changes(t))
	method, target, body := split(batch(creations...))
	r.agent.Do(t, method, target, body)
	if kept := len(r.changes(t)) - before; kept != len(creations) {
		t.Errorf("of %d posts that a batch saved, %d are kept as changes", len(creations), kept)
	}
	r.apply(t, r.plan(t))
	r.wantPost(t, 902, "post_status", "draft")
}

func TestARefusedCreationConfirmsNoGuessAtAHiddenObject(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: `bound: {user: administrator, grant: [read, edit_posts, upload_files], budgets: [{limit: 100, per: 1h}]}
chief: {user: administrator, grant: [edit_posts, edit_others_posts], budgets: [{limit: 100, per: 1h}]}`})
	r.Site.Exec(t, `UPDATE wp_posts SET post_title = 'Merger', post_status = 'private', post_author = 2 WHERE ID = 903`)
	r.Site.Exec(t, `UPDATE wp_comments SET comment_content = 'Merger' WHERE comment_ID = 902`)
	r.Site.Exec(t, `UPDATE wp_comments SET comment_content = 'Merger', comment_post_ID = 903, user_id = 1 WHERE comment_ID = 901`)
	for _, row := range []struct{ agent, call string }{
		{"bound", `POST posts {"title":"GUESS","id":5}`},
		{"chief", `POST posts {"title":"GUESS","id":5,"author":2}`},
		{"bound", `POST comments {"post":900,"content":"GUESS","id":5}`},
	} {
		agent := r.Agent(t, row.agent)
		left := func() float64 {
			return agent.Allowed(t, "GET", "/_gateway/v1/whoami", "").Get("budgets.0.remaining").(float64)
		}
		guess := func(text string) string {
			method, target, body := split(strings.Replace(row.call, "GUESS", text, 1))
			before, reply := left(), agent.Do(t, method, target, body)
			if !strings.HasSuffix(reply.Text("code"), "_exists") {
				t.Errorf("%s got %v, want WordPress's own refusal", row.call, reply)
			}
			return fmt.Sprintf("%s, for %v units", reply.Body, before-left())
		}
		if right, wrong := guess("Merger"), guess("Picnic"); right != wrong {
			t.Errorf("%s: the right guess gets %s\nand a wrong one %s", row.call, right, wrong)
		}
	}
}

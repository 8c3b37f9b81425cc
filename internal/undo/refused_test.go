package undo_test

import (
	"testing"

	"wp-agent-gateway/internal/gatewaytest"
)

func TestAnErrorAfterTheSaveIsNotTakenForARefusal(t *testing.T) {
	r := newRig(t)
	r.Reconfigure(t, gatewaytest.Config{Agents: "free: {user: administrator, auth_source: user, budgets: [{limit: 100, per: 1h}]}"})
	r.Site.Plugin(t, "late", `add_filter('rest_request_after_callbacks', fn (mixed $response, array $handler, WP_REST_Request $request): mixed =>
		$request['fail'] ? new WP_Error($request['fail'], 'No.', ['status' => 400, 'params' => $request['fail'] === 'rest_missing_callback_param' ? ['sku'] : ['sku' => 'No.']]) : $response, 10, 3);`)
	left := func() any { return r.agent.Allowed(t, "GET", "/_gateway/v1/whoami", "").Get("budgets.0.remaining") }
	for call, saves := range map[string]bool{
		`POST posts {"title":"a","status":"publish","fail":"rest_cannot_create"}`: true,
		`POST pages {"content":"b","fail":"rest_invalid_param"}`:                  true,
		`POST posts/902 {"status":"publish","fail":"rest_forbidden"}`:             true,
		`POST posts/903 {"title":"c","fail":"rest_no_route"}`:                     true,
		`POST posts/904 {"title":"d","fail":"rest_missing_callback_param"}`:       true,
		`DELETE posts/905?fail=rest_post_invalid_id`:                              true,
		`POST tags {"name":"Plums","fail":"term_exists"}`:                         true,
		`POST comments {"post":900,"content":"It's e","fail":"comment_flood"}`:    true,
		`POST settings {"title":"f","fail":"rest_invalid_field"}`:                 true,
		`POST users/3 {"nickname":"g","fail":"rest_user_invalid_id"}`:             true,
		batch(`POST posts/901 {"title":"h","fail":"empty_content"}`):              true,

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
	r.apply(t, r.plan(t))
	r.wantPost(t, 902, "post_status", "draft")
}

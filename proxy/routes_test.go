package proxy_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
)

func TestOperatorRulesMapPluginRoutesAndOnlyAddToCoreOnes(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Site: `routes:
  - {match: "GET /lab/v1/stats", requires: [list_users]}
  - {match: "GET /lab/v1/purge", requires: [read], write: true, dangerous: true}
  - {match: "POST /acme/v1/things/{id}", requires: [edit_posts]}
  - {match: "POST /acme/v1/things/7", requires: [list_users]}
  - {match: "POST /wp/v2/posts", requires: [list_users]}
  - {match: "* /wp/v2/settings", requires: []}`,
		Agents: drafterAgent + "lister: {user: administrator, grant: [list_users]}\nboth: {user: administrator, grant: [list_users, edit_posts]}"})
	g.Site.Plugin(t, "things", `add_action('rest_api_init', fn(): bool => register_rest_route('acme/v1', '/things/(?P<id>\d+)', [
		'methods' => 'POST,PUT,DELETE', 'permission_callback' => '__return_true',
		'callback' => fn(WP_REST_Request $request): bool => update_option('thing', $request['id']),
	]));`)
	drafter, lister, both := g.Agent(t, "drafter"), g.Agent(t, "lister"), g.Agent(t, "both")
	const create = "POST " + postsURL + ` {"title":"new"}`
	for _, row := range []struct {
		agent   *gatewaytest.Agent
		reason  enforce.Reason
		request string
	}{
		{lister, passes, "GET /wp-json/lab/v1/stats"},
		{lister, passes, "HEAD /wp-json/LAB/v1/Stats/"},
		{drafter, lacks, "GET /wp-json/LAB/v1/Stats/"},
		{drafter, lacks, "GET /wp-json/lab/v1/stats?_method=HEAD"},
		{lister, enforce.ApprovalRequired, "GET /wp-json/lab/v1/purge"},
		{drafter, passes, "PUT /wp-json/acme/v1/things/8"},
		{drafter, lacks, "PUT /wp-json/Acme/v1/things/007"},
		{drafter, enforce.AmbiguousRequest, "POST /wp-json/acme/v1/things/8?id=7"},
		{both, passes, "POST /wp-json/acme/v1/things/7"},
		{both, enforce.Unmapped, "DELETE /wp-json/acme/v1/things/8"},
		{drafter, lacks, create},
		{lister, lacks, create},
		{both, passes, create},
		{both, lacks, "GET /wp-json/wp/v2/settings"},
	} {
		expect(t, row.agent, row.reason, row.request)
	}
}

func TestAnUnmappedRouteIsForwardedOnlyForAnUnrestrictedPrincipal(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent + `
root: {user: administrator, grant: [manage_options]}
system: {user: administrator, auth_source: system}
runtime: {user: administrator, auth_source: runtime}
app: {user: administrator, auth_source: application_password}
granted: {user: administrator, auth_source: user, grant: []}
denied: {user: administrator, auth_source: user, deny: [export]}
visitor: {auth_source: user}
watched: {user: administrator, mode: observe}`})
	const purge = "GET /wp-json/lab/v1/purge"
	for _, name := range []string{"root", "system", "runtime", "granted", "denied", "visitor"} {
		reply := expect(t, g.Agent(t, name), enforce.Unmapped, purge)
		if !strings.Contains(reply.Text("message"), `{match: "GET /lab/v1/purge", requires:`) {
			t.Errorf("%s is not shown the line to add: %v", name, reply)
		}
	}
	expect(t, g.Agent(t, "person", "manage_options"), enforce.Unmapped, purge)
	for _, name := range []string{"person", "app", "watched"} {
		expect(t, g.Agent(t, name), passes, purge).WantFields(t, map[string]string{"purged": "true"})
	}
}

func TestAnAgentWithoutAUserIsAVisitor(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: "visitor: {}"})
	visitor := g.Agent(t, "visitor")
	if got := column(expect(t, visitor, passes, "GET "+postsURL+"?orderby=id"), "status"); got != "publish publish publish" {
		t.Errorf("the list holds %s", got)
	}
	expect(t, visitor, lacks, "POST "+postsURL+` {"title":"new"}`)
	if reply := visitor.Do(t, "GET", postsURL+"/{own_draft_post}", ""); reply.Status < 400 {
		t.Errorf("a draft gave %v", reply)
	}
	for _, seen := range g.Site.Requests(t) {
		if seen.UserID != 0 || seen.Header.Get("Authorization") != "" {
			t.Errorf("a credential went with %s", seen.URI)
		}
	}
}

func TestTheNeverListHoldsForEveryone(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Site: `routes: [{match: "* /{any...}", requires: []}]`, Agents: personAgent + `
root: {user: administrator, grant: [edit_users, promote_users], unattended: ["* /{any...}?force"]}
watched: {user: administrator, mode: observe}`})
	const users = "/wp-json/wp/v2/users"
	for _, name := range []string{"person", "root", "watched"} {
		agent := g.Agent(t, name)
		for _, request := range []string{
			"GET " + users + "/me/application-passwords",
			"POST " + users + `/2/Application-Passwords {"name":"new"}`,
			"DELETE " + users + "/1/application-passwords",
			"POST " + users + `/me {"password":"changed-password"}`,
			"PUT " + users + "/01?email=changed@example.org",
			"POST " + users + `/2 {"id":1,"roles":["editor"]}`,
			`POST /wp-json/batch/v1 {"requests":[{"path":"/wp/v2/users/1","body":{"email":"changed@example.org"}}]}`,
			"POST /xmlrpc.php", "GET /wp-admin/", "GET /?p=1",
		} {
			expect(t, agent, enforce.NeverAllowed, request)
		}
		expect(t, agent, enforce.NeverAllowed, "GET "+postsURL, "Connection", "Upgrade", "Upgrade", "websocket")
	}
}

package proxy_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/wptest"
)

const (
	editPages = "edit_pages edit_others_pages edit_published_pages edit_private_pages " +
		"delete_pages delete_others_pages delete_published_pages delete_private_pages"
	onePlugin  = "/wp-json/wp/v2/plugins/akismet/akismet"
	privacyURL = "/wp-json/wp/v2/pages/3"
)

// networkCall is a call that a network keeps from a user who holds only the capabilities of one site.
type networkCall struct {
	method, target, body string
	site, network        string
	// twinMay is false where WordPress asks for a super admin, which no set of capabilities makes.
	twinMay bool
}

func networkCalls(site *wptest.Site) []networkCall {
	editor := fmt.Sprint("/wp-json/wp/v2/users/", site.Users["editor"].ID)
	const newUser = `{"username":"newcomer","email":"newcomer@example.org","password":"a long password"}`
	return []networkCall{
		{"POST", editor, `{"email":"taken@example.org"}`, "edit_users", "manage_network_users", true},
		{"GET", editor + "?context=edit", "", "edit_users", "manage_network_users", true},
		{"POST", "/wp-json/wp/v2/users", newUser, "create_users", "manage_network_users", false},
		{"GET", "/wp-json/wp/v2/plugins", "", "activate_plugins", "manage_network_plugins", true},
		{"POST", onePlugin, `{"status":"network-active"}`, "activate_plugins", "manage_network_plugins", true},
		{"POST", onePlugin, `{"status":"active"}`, "activate_plugins", "manage_network_plugins", true},
		{"DELETE", onePlugin, "", "activate_plugins delete_plugins", "manage_network_plugins", false},
		{"GET", "/wp-json/wp-site-health/v1/tests/authorization-header", "", "install_plugins", "manage_network_plugins", false},
		{"POST", privacyURL, `{"title":"No privacy"}`, editPages + " manage_options", "manage_network", true},
		{"GET", privacyURL + "?context=edit", "", editPages + " manage_options", "manage_network", true},
		{"DELETE", privacyURL, "", editPages + " delete_published_pages delete_private_pages manage_options", "manage_network", true},
	}
}

func ceilingOf(capabilities ...string) []string {
	return strings.Fields("read " + strings.Join(capabilities, " "))
}

func wantLacking(t *testing.T, reply gatewaytest.Reply, capability string) {
	t.Helper()
	if got := reply.Text("data.required_capability"); got != capability {
		t.Errorf("the refusal names %q, want %q: %v", got, capability, reply)
	}
}

func TestOnANetworkASuperAdminLendsOnlyWhatIsGranted(t *testing.T) {
	site := wptest.OpenNetwork(t)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: `administrator: {user: administrator, auth_source: user}
superadmin: {user: superadmin, auth_source: user}
asker: {user: administrator, auth_source: user, grant: [edit_users], grant_with_approval: [manage_network_users]}`})

	// The first has a role on the site, and the second none.
	for _, user := range []string{"administrator", "superadmin"} {
		t.Run(user, func(t *testing.T) {
			for _, c := range networkCalls(site) {
				narrow, wide := ceilingOf(c.site), ceilingOf(c.site, c.network)
				wantLacking(t, g.Agent(t, user, narrow...).Refused(t, enforce.CapabilityNotPermitted, c.method, c.target, c.body), c.network)
				if twin := site.Twin(t, user, narrow, c.method, c.target, c.body); twin.Status != http.StatusForbidden {
					t.Errorf("%v: the twin answers %d without %s", c, twin.Status, c.network)
				}

				before := site.Fingerprint(t)
				g.Agent(t, user, wide...).Allowed(t, c.method, c.target, c.body)
				if c.method == "POST" && site.Fingerprint(t) == before {
					t.Errorf("%v changed nothing", c)
				}
				site.Reset(t)
				if twin := site.Twin(t, user, wide, c.method, c.target, c.body); (twin.Status < 300) != c.twinMay {
					t.Errorf("%v: the twin answers %d with %s", c, twin.Status, c.network)
				}
				site.Reset(t)
			}
		})
	}

	editor := fmt.Sprint("/wp/v2/users/", site.Users["editor"].ID)
	t.Run("what cannot be run here is refused too", func(t *testing.T) {
		agent := g.Agent(t, "administrator", "install_plugins", "activate_plugins", "delete_users")
		wantLacking(t, agent.Refused(t, enforce.CapabilityNotPermitted, "POST", "/wp-json/wp/v2/plugins", `{"slug":"a"}`), "manage_network_plugins")
		wantLacking(t, agent.Refused(t, enforce.CapabilityNotPermitted, "DELETE", "/wp-json"+editor+"?force=true&reassign=1", ""), "manage_network_users")
	})
	t.Run("markup", func(t *testing.T) {
		const script = `{"content":"<script>a()</script>"}`
		narrow := ceilingOf("edit_posts unfiltered_html")
		wantLacking(t, g.Agent(t, "administrator", narrow...).Refused(t, enforce.CapabilityNotPermitted, "POST", "/wp-json/wp/v2/posts", script), "manage_network")
		if twin := gatewaytest.Reply(site.Twin(t, "administrator", narrow, "POST", "/wp-json/wp/v2/posts", script)); twin.Text("content.raw") != "a()" {
			t.Errorf("the twin: %v", twin)
		}
		g.Agent(t, "administrator", append(narrow, "manage_network")...).Allowed(t, "POST", "/wp-json/wp/v2/posts", script).
			WantFields(t, map[string]string{"content.raw": "<script>a()</script>"})
	})
	t.Run("other doors", func(t *testing.T) {
		agent := g.Agent(t, "administrator", ceilingOf(editPages, "manage_options edit_users")...)
		agent.Refused(t, enforce.CapabilityNotPermitted, "POST", "/wp-json/batch/v1", `{"requests":[{"path":"`+editor+`","body":{"name":"A"}}]}`)
		mcptest.Connect(t, agent).Refused(t, enforce.CapabilityNotPermitted, "post-update", `{"id":3,"type":"page","title":"No privacy"}`)
	})
	t.Run("lists and Allow", func(t *testing.T) {
		ceiling := ceilingOf("list_users edit_users")
		for _, target := range []string{"/wp-json/wp/v2/users?context=edit", "/wp-json/wp/v2/users", "/wp-json" + editor} {
			got := g.Agent(t, "administrator", ceiling...).Allowed(t, "GET", target, "")
			twin := gatewaytest.Reply(site.Twin(t, "administrator", ceiling, "GET", target, ""))
			if !slices.Equal(got.Column("", "id"), twin.Column("", "id")) || strings.Contains(got.Header.Get("Allow"), "PUT") {
				t.Errorf("%s: Allow %q, %v\nthe twin: %v", target, got.Header.Get("Allow"), got, twin)
			}
		}
	})
	t.Run("the network's capability can need approval", func(t *testing.T) {
		g.Agent(t, "asker").Refused(t, enforce.ApprovalRequired, "POST", "/wp-json"+editor, `{"name":"A"}`)
	})
	t.Run("a user of another site is not found", func(t *testing.T) {
		outsider := fmt.Sprint("/wp-json/wp/v2/users/", site.Users["outsider"].ID)
		before := site.Fingerprint(t)
		reply := g.Agent(t, "administrator", "promote_users").Do(t, "POST", outsider, `{"roles":["administrator"]}`)
		if reply.Status != http.StatusNotFound || site.Fingerprint(t) != before {
			t.Errorf("%v, want 404 and no change", reply)
		}
	})
}

func TestOnANetworkOrdinaryWorkIsAsOnOneSite(t *testing.T) {
	site := wptest.OpenNetwork(t)
	for _, c := range []struct{ user, path string }{{"administrator", ""}, {"superadmin", ""}, {"siteadmin", ""}, {"superadmin", "/second"}, {"outsider", "/second"}} {
		t.Run(c.user+c.path, func(t *testing.T) {
			g := gatewaytest.Start(t, site, gatewaytest.Config{URL: site.URL + c.path, Agents: "drafter: {user: " + c.user + ", grant: [edit_posts]}"})
			drafter := g.Agent(t, "drafter")
			draft := "/wp-json/wp/v2/posts/" + drafter.Allowed(t, "POST", "/wp-json/wp/v2/posts", `{"title":"A"}`).Text("id")
			drafter.Allowed(t, "POST", draft, `{"title":"B"}`).WantFields(t, map[string]string{"title.raw": "B"})
			drafter.Refused(t, enforce.CapabilityNotPermitted, "POST", draft, `{"status":"publish"}`)
			if rows := drafter.Allowed(t, "GET", "/wp-json/wp/v2/posts?status=private", "").Column("", "id"); c.user != "administrator" && len(rows) > 0 {
				t.Errorf("the drafter sees the private posts %v", rows)
			}
		})
	}
}

func TestOnANetworkASiteAdministratorHasWhatTheNetworkLeavesIt(t *testing.T) {
	site := wptest.OpenNetwork(t)
	config := gatewaytest.Config{Agents: "admin: {user: siteadmin, auth_source: user, grant: [edit_posts, unfiltered_html, activate_plugins]}"}
	g := gatewaytest.Start(t, site, config)
	admin := g.Agent(t, "admin")
	const script = `{"content":"<script>a()</script>"}`
	wantLacking(t, admin.Refused(t, enforce.CapabilityNotPermitted, "POST", "/wp-json/wp/v2/posts", script), "unfiltered_html")

	site.PHP(t, `update_site_option('menu_items', ['plugins' => 1]);`, nil)
	site.Plugin(t, "unfiltered", `add_filter('map_meta_cap', fn(array $caps, string $cap): array => $cap === 'unfiltered_html' ? [$cap] : $caps, 10, 2);`)
	g.Reconfigure(t, config)
	admin.Allowed(t, "POST", "/wp-json/wp/v2/posts", script).WantFields(t, map[string]string{"content.raw": "<script>a()</script>"})
	admin.Allowed(t, "POST", onePlugin, `{"status":"active"}`)
	if reply := admin.Do(t, "POST", onePlugin, `{"status":"network-active"}`); reply.Text("code") != "rest_cannot_manage_network_plugins" {
		t.Errorf("%v, want the site's own refusal", reply)
	}
}

// hideRoutes takes routes out of the site, as hardening plugins do.
func hideRoutes(t *testing.T, site *wptest.Site, pattern string) {
	t.Helper()
	site.Plugin(t, "hide", `add_filter('rest_endpoints', fn(array $routes): array =>
		array_filter($routes, fn(string $route): bool => !preg_match('~`+pattern+`~', $route), ARRAY_FILTER_USE_KEY));`)
}

func TestANetworkThatHidesItsSignsIsStillTakenForOne(t *testing.T) {
	site := wptest.OpenNetwork(t)
	editor := fmt.Sprint("/wp-json/wp/v2/users/", site.Users["editor"].ID)
	users := fmt.Sprintf("administrator: {password: %q, id: 1, capabilities: [read, edit_users]}", site.Users["administrator"].Password)
	for _, hidden := range []string{"/plugins", "/plugins|/settings", "site-health", "/plugins|/settings|site-health|/users/me"} {
		t.Run(hidden, func(t *testing.T) {
			hideRoutes(t, site, hidden)
			g := gatewaytest.Start(t, site, gatewaytest.Config{Users: users, Agents: "person: {user: administrator, auth_source: user}"})
			wantLacking(t, g.Agent(t, "person", "edit_users").Refused(t, enforce.CapabilityNotPermitted, "POST", editor, `{"name":"A"}`), "manage_network_users")
			g.Agent(t, "person", "edit_users", "manage_network_users").Allowed(t, "POST", editor, `{"name":"B"}`)
		})
	}
}

func TestASingleSiteThatHidesItsPluginsIsNoNetwork(t *testing.T) {
	site := wptest.Open(t)
	hideRoutes(t, site, "/plugins")
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: "person: {user: administrator, auth_source: user, grant: [edit_users]}"})
	g.Agent(t, "person").Allowed(t, "POST", fmt.Sprint("/wp-json/wp/v2/users/", site.Users["editor"].ID), `{"name":"A"}`)
}

func TestOnANetworkAPluginDoesNotShowTheUsersOfOtherSites(t *testing.T) {
	site := wptest.OpenNetwork(t)
	site.Plugin(t, "customers", `add_action('rest_api_init', fn(): bool => register_rest_route('wc/v3', '/customers/(?P<id>[\d]+)', [
		'callback' => fn(WP_REST_Request $request): array => ['email' => get_userdata($request['id'])->user_email],
		'permission_callback' => fn(WP_REST_Request $request): bool =>
			current_user_can('list_users') && (is_user_member_of_blog($request['id']) || current_user_can('manage_network_users')),
	]));`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: "person: {user: administrator, auth_source: user}"})
	customer := func(login string) string { return fmt.Sprint("/wp-json/wc/v3/customers/", site.Users[login].ID) }
	clerk := g.Agent(t, "person", "list_users")
	clerk.Allowed(t, "GET", customer("editor"), "")
	wantLacking(t, clerk.Refused(t, enforce.CapabilityNotPermitted, "GET", customer("outsider"), ""), "manage_network_users")
	g.Agent(t, "person", "list_users", "manage_network_users").Allowed(t, "GET", customer("outsider"), "")
}

package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/test/untidy"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

// setting is a configuration with one user. Its parts are YAML in flow style.
type setting struct{ path, role, password, user, site, agents string }

// examine also checks that the site is left as it was.
func examine(t *testing.T, wp *untidy.Site, s setting) []Finding {
	t.Helper()
	role := cmp.Or(s.role, "administrator")
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	text := fmt.Sprintf("tls: {disabled: true}\nsites: {blog: {url: %q, users: {%s: {password: %q, %s}}, %s}}\nagents: {%s}\n",
		wp.Front+s.path, role, cmp.Or(s.password, wp.Users[role].Password), s.user, s.site, cmp.Or(s.agents, "a: {user: "+role+"}"))
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	before := wp.Fingerprint(t)
	findings := Examine(t.Context(), cfg)
	if wp.Fingerprint(t) != before {
		t.Error("the database changed")
	}
	return findings
}

func find(findings []Finding, check string) Finding {
	if at := slices.IndexFunc(findings, func(f Finding) bool { return f.Check == check }); at >= 0 {
		return findings[at]
	}
	return Finding{}
}

func TestConditionsThatWorkAreNotes(t *testing.T) {
	wp := untidy.Open(t)
	const declared = "id: 1, capabilities: [read]"
	for _, row := range []struct {
		want      string
		condition untidy.Condition
		setting   setting
	}{
		{"", untidy.Tidy, setting{}},
		{"plain_permalinks blocked_methods", untidy.All(untidy.PlainPermalinks, untidy.BlockedMethods), setting{}},
		{"subdirectory members_only", untidy.All(untidy.Subdirectory, untidy.MembersOnly(401)), setting{path: "/blog"}},
		{"rest_prefix hidden_user", untidy.All(untidy.ChangedPrefix, untidy.BlockedUsers), setting{user: declared}},
		{"byte_order_mark compression", untidy.All(untidy.BufferedBOM, untidy.Compressed), setting{}},
		{"hidden_user byte_order_mark early_output unmarked_replies", untidy.All(untidy.RemovedUsers, untidy.UnbufferedBOM), setting{user: declared}},
		{"page_cache", untidy.PageCache, setting{}},
		{"page_cache", untidy.PublicPageCache, setting{}},
	} {
		t.Run(cmp.Or(row.want, "none"), func(t *testing.T) {
			row.condition(t, wp)
			var notes []string
			for _, f := range examine(t, wp, row.setting) {
				if f.Level == Fault || f.Level == Note && f.Items == nil {
					notes = append(notes, f.Check)
				}
			}
			if got := strings.Join(notes, " "); got != row.want {
				t.Errorf("found %q", got)
			}
		})
	}
}

func TestAFaultComesWithItsRemedy(t *testing.T) {
	wp := untidy.Open(t)
	for _, row := range []struct {
		name          string
		condition     untidy.Condition
		setting       setting
		cause, remedy string
	}{
		{"stripped header", untidy.StrippedAuthorization, setting{}, "the password is right, but the Authorization header is stripped", "CGIPassAuth"},
		{"revoked password", untidy.RevokedPassword, setting{}, "is wrong or revoked, or no user", "new application password"},
		{"revoked, without XML-RPC", untidy.All(untidy.RevokedPassword, untidy.XMLRPCTurnedOff), setting{}, "does not show which", "CGIPassAuth"},
		{"revoked, and WordPress says so", untidy.All(untidy.RevokedPassword, untidy.XMLRPCTurnedOff, func(t testing.TB, s *untidy.Site) {
			s.Plugin(t, "early", `add_filter('rest_authentication_errors', function (mixed $result): mixed { wp_get_current_user(); return $result; });`)
		}), setting{}, "is wrong or revoked, or no user", "new application password"},
		{"login password", func(t testing.TB, s *untidy.Site) { s.PHP(t, `wp_set_password('a <login> password', 1);`, nil) },
			setting{password: "a <login> password"}, "login password", "new application password"},
		{"passwords turned off", untidy.PasswordsTurnedOff, setting{}, "turned off", "HTTPS"},
		{"hidden user", untidy.RemovedUsers, setting{}, "hides /wp/v2/users/me", "id and capabilities"},
		{"another user's id", untidy.Tidy, setting{user: "id: 99, capabilities: [read]"}, "says 99", "Correct the id"},
		{"a visitor on a members-only site", untidy.MembersOnly(401), setting{agents: "a: {}"}, "only to users", "Give the agent a user"},
		{"redirect", untidy.Redirect, setting{}, "redirect", "leads to " + wp.URL},
		{"firewall", untidy.Firewall(403), setting{}, "HTML page", `User-Agent "wp-agent-gateway"`},
		{"notices", untidy.Notices, setting{}, "notice", "display_errors"},
		{"maintenance", untidy.Maintenance, setting{}, "maintenance mode", ".maintenance"},
		{"down", untidy.Down, setting{}, "refused the connection", "url"},
	} {
		t.Run(row.name, func(t *testing.T) {
			row.condition(t, wp)
			faults := slices.DeleteFunc(examine(t, wp, row.setting), func(f Finding) bool { return f.Level != Fault })
			if len(faults) != 1 || !strings.Contains(faults[0].Message, row.cause) || !strings.Contains(faults[0].Remedy, row.remedy) {
				t.Errorf("found %+v", faults)
			}
		})
	}
}

func TestRulesAreComparedWithTheSite(t *testing.T) {
	wp := untidy.Open(t)
	wp.Plugin(t, "acme", `
		add_action('init', fn(): bool => register_post_meta('post', '_acme_price', ['show_in_rest' => true, 'single' => true]));
		add_action('rest_api_init', function (): void {
			foreach (['/orders/(?P<id>[0-9a-f]{4}-\d+)', '/reports/(?P<span>daily|weekly)'] as $route) {
				register_rest_route('acme/v1', $route, ['methods' => 'GET,DELETE', 'callback' => '__return_true', 'permission_callback' => '__return_true']);
			}
		});
		add_action('wp_abilities_api_init', function (): void {
			foreach (['shop/order-list', 'shop-order/list', 'post/get'] as $name) {
				wp_register_ability($name, ['label' => $name, 'description' => $name, 'category' => 'tools', 'execute_callback' => '__return_true',
					'permission_callback' => '__return_true', 'meta' => ['show_in_rest' => true, 'required_capability' => 'read']]);
			}
			wp_register_ability('shop/stock', ['label' => 'a', 'description' => 'a', 'category' => 'tools', 'execute_callback' => '__return_true',
				'permission_callback' => '__return_true', 'meta' => ['show_in_rest' => true, 'annotations' => ['readonly' => true]]]);
		});`)
	findings := examine(t, wp, setting{
		site: `routes: [{match: "GET /acme/v1/orders/{id}", requires: []}, {match: "* /acme/v1/reports/weekly", requires: [read]},
			{match: "POST /lab/v1/stats", requires: [read]}, {match: "GET /lab/v1/purge", requires: [read]}],
			abilities: {"lab/publish-*": {requires: [publish_posts]}, lab/gone: {requires: [read]}},
			meta: {"_acme_*": {requires: []}, _gone: {requires: []}}`,
		agents: "a: {user: administrator, tools: {deny: [lab/delete-post, lab/delete-posts, post.delete]}}",
	})
	if f := find(findings, "surplus"); f.Agent != "a" || !slices.Contains(f.Items, "manage_options") {
		t.Errorf("surplus: got %+v", f)
	}
	for check, want := range map[string][]string{
		"unmapped_routes":    {"GET /lab/v1/stats", "DELETE /acme/v1/orders/{id}", "GET /acme/v1/reports/{span}", "DELETE /acme/v1/reports/{span}"},
		"unmapped_abilities": {"lab/delete-post", "lab/undeclared-write"},
		"unmapped_reads":     {"shop/stock"},
		"visitor_reads":      {"GET /acme/v1/orders/{id}"},
		"tool_collisions":    {"post-get: post.get, post/get", "shop-order-list: shop-order/list, shop/order-list"},
		"idle_rules":         {"routes: POST /lab/v1/stats (line 3)", "abilities: lab/gone", "agents.a.tools.deny: lab/delete-posts", "meta: _gone"},
	} {
		if got := find(findings, check).Items; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", check, got, want)
		}
	}
}

func TestWarningsAboutUsersAndAgents(t *testing.T) {
	wp := untidy.Open(t)
	for _, row := range []struct {
		name    string
		setting setting
		// want holds a part of each check's message, or "" if it must find nothing.
		want map[string]string
	}{
		{"a reader", setting{}, map[string]string{"strong_user": "the role subscriber would", "privacy_page": "", "observe_mode": ""}},
		{"the strongest of several agents counts", setting{agents: `a: {user: administrator, grant: [edit_posts, edit_books], mode: observe},
			b: {user: administrator, grant: [manage_options], deny: [manage_options], grant_with_approval: [publish_posts]}`},
			map[string]string{"strong_user": "the role author, with edit_books added, would", "observe_mode": "NOT ENFORCED"}},
		{"a user that fits", setting{role: "editor", agents: "a: {user: editor, grant: [edit_pages, list_users], deny: [edit_post]}"},
			map[string]string{"strong_user": "", "privacy_page": "privacy policy page", "grant": `lacks "list_users"`, "configuration": "meta capability"}},
		{"a person with no ceiling", setting{role: "editor", site: "privacy_page: 0", agents: "a: {user: editor, auth_source: user}"},
			map[string]string{"strong_user": "", "privacy_page": ""}},
		{"a user that nobody uses", setting{agents: "a: {}"}, map[string]string{"unused_user": "no agent"}},
	} {
		t.Run(row.name, func(t *testing.T) {
			findings := examine(t, wp, row.setting)
			for check, want := range row.want {
				if got := find(findings, check).Message; !strings.Contains(got, want) || want == "" && got != "" {
					t.Errorf("%s: got %q, want %q", check, got, want)
				}
			}
		})
	}
}

func TestTheRolesAreWordPressOwn(t *testing.T) {
	wp := wptest.Open(t)
	ours := map[string]bool{}
	for _, r := range coreRoles() {
		for _, capability := range strings.Fields(r.adds) {
			ours[capability] = true
		}
		theirs := slices.DeleteFunc(strings.Fields(string(wp.PHP(t, fmt.Sprintf(`echo implode(' ', array_keys(get_role('%s')->capabilities));`, r.name), nil))),
			func(name string) bool { return strings.HasPrefix(name, "level_") || strings.HasSuffix(name, "_books") })
		if slices.Sort(theirs); !slices.Equal(theirs, slices.Sorted(maps.Keys(ours))) {
			t.Errorf("%s has %q in WordPress", r.name, theirs)
		}
	}
}

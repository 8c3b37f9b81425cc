package proxy_test

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// notesPlugin has routes, abilities, a field and a shortcode for which the gateway has no rule. Each asks WordPress what the user may do.
const notesPlugin = `
$may = fn(string $capability): Closure => fn(): bool => current_user_can($capability);
$publish = fn(): array => ['id' => wp_insert_post(['post_title' => 'By a plugin', 'post_status' => 'publish'])];
add_shortcode('who', fn(): string => 'signed in as ' . wp_get_current_user()->user_login);
add_action('rest_api_init', function () use ($may, $publish): void {
	register_rest_route('notes/v1', '/notes', [
		['methods' => 'GET', 'callback' => fn(): array => ['notes' => 3], 'permission_callback' => $may('edit_posts')],
		['methods' => 'POST', 'callback' => $publish, 'permission_callback' => $may('edit_posts')],
	]);
	register_rest_route('notes/v1', '/either', ['methods' => 'GET,POST', 'callback' => $publish, 'permission_callback' => $may('edit_posts')]);
	register_rest_route('notes/v1', '/export/(?P<id>.+)', ['methods' => 'GET', 'callback' => $publish, 'permission_callback' => $may('edit_posts')]);
	register_rest_field('post', 'note', [
		'get_callback' => fn(array $post): string => (string) get_post_meta($post['id'], 'note', true),
		'update_callback' => fn($value, WP_Post $post): bool => (bool) update_post_meta($post->ID, 'note', $value) || true,
	]);
});
add_action('wp_abilities_api_init', function () use ($may): void {
	foreach (['count' => 'edit_posts', 'secrets' => 'manage_options'] as $name => $capability) {
		wp_register_ability("notes/$name", [
			'label' => $name, 'description' => $name, 'category' => 'tools', 'permission_callback' => $may($capability),
			'execute_callback' => fn(): array => ['notes' => 3], 'meta' => ['show_in_rest' => true, 'annotations' => ['readonly' => true]],
		]);
	}
});`

const notesURL = "/wp-json/notes/v1/notes"

func startWithNotes(t *testing.T, c gatewaytest.Config) *gatewaytest.Gateway {
	t.Helper()
	site := wptest.Open(t)
	site.Plugin(t, "notes", notesPlugin)
	return gatewaytest.Start(t, site, c)
}

// refusedByWordPress checks that a call got past the gateway, and that the site turned it down and changed nothing.
func refusedByWordPress(t *testing.T, agent *gatewaytest.Agent, method, target, body string) {
	t.Helper()
	before := agent.Gateway.Site.Fingerprint(t)
	if reply := agent.Do(t, method, target, body); reply.Status != http.StatusForbidden || reply.Reason() != "" || agent.Gateway.Site.Fingerprint(t) != before {
		t.Errorf("%s %s: got %v, want WordPress's own refusal", method, target, reply)
	}
}

func TestAnOwnUserUsesPluginsAsFarAsItsRoleGoes(t *testing.T) {
	g := startWithNotes(t, gatewaytest.Config{Agents: "" +
		"writer: {user: author, role: author, tools: {allow: [lab/publish-post]}}\n" +
		"drafter: {user: contributor, role: contributor, tools: {allow: [lab/publish-post]}, unattended: [POST /notes/v1/notes]}"})
	writer, drafter := g.Agent(t, "writer"), g.Agent(t, "drafter")
	expect(t, writer, passes, "GET "+whoamiURL).WantFields(t, map[string]string{"own_user": "true", "role": "author"})

	expect(t, writer, passes, "GET "+notesURL).WantFields(t, map[string]string{"notes": "3"})
	expect(t, writer, passes, "GET "+runURL("notes/count"))
	refusedByWordPress(t, writer, "GET", "/wp-json/lab/v1/purge", "")
	refusedByWordPress(t, writer, "GET", runURL("notes/secrets"), "")
	if reply := writer.Do(t, "GET", "/wp-json/notes/v1/nothing", ""); reply.Text("code") != "rest_no_route" {
		t.Errorf("a read of a route that the site lacks got %v", reply)
	}
	expect(t, writer, enforce.Unmapped, "POST /wp-json/notes/v1/nothing {}")
	expect(t, writer, enforce.Unmapped, "POST "+runURL("notes/nothing")+" {}")

	const input = ` {"input":{"title":"A"}}`
	expect(t, writer, passes, "POST "+runURL("lab/publish-post")+input)
	expect(t, writer, enforce.ToolNotPermitted, "POST "+runURL("lab/undeclared-write")+input)
	refusedByWordPress(t, drafter, "POST", runURL("lab/publish-post"), input)
	client := mcptest.Connect(t, writer)
	client.Allowed(t, "notes-count", `{}`)
	client.Refused(t, enforce.ToolNotPermitted, "lab-undeclared-write", `{"title":"A"}`)

	acceptAs(t, g, heldID(t, writer, "POST "+notesURL+" {}"), approval.Accepted)
	expect(t, drafter, passes, "POST "+notesURL+" {}")

	draft := expect(t, writer, passes, "POST "+postsURL+` {"content":"[who]","note":"Mine"}`)
	draft.WantFields(t, map[string]string{"note": "Mine", "content.rendered": "signed in as author\n"})
	g.Site.Requests(t)
	expect(t, writer, passes, "GET "+postsURL+"/"+draft.Text("id")+"?_embed").WantFields(t, map[string]string{"note": "Mine"})
	testkit.Equal(t, "the calls to WordPress for a read", len(g.Site.Requests(t)), 1)

	expect(t, drafter, lacks, "POST "+postsURL+` {"title":"A","status":"publish"}`)
	expect(t, writer, enforce.NeverAllowed, "POST /wp-json/wp/v2/users/me/application-passwords {}")
}

func TestANarrowedTokenHasSurplus(t *testing.T) {
	g := startWithNotes(t, gatewaytest.Config{Agents: "writer: {user: author, role: author, tools: {allow: [lab/*]}}"})
	narrow := g.Agent(t, "writer", "edit_posts")
	expect(t, narrow, passes, "GET "+whoamiURL).WantFields(t, map[string]string{"own_user": "false"})
	expect(t, narrow, enforce.Unmapped, "GET "+notesURL)
	expect(t, narrow, enforce.Unmapped, "POST "+runURL("lab/publish-post")+` {"input":{"title":"A"}}`)
	expect(t, narrow, enforce.Unmapped, "POST "+postsURL+` {"note":"A"}`)
	expect(t, narrow, passes, "POST "+postsURL+` {"title":"A"}`)
}

func TestAPromotedUserGainsItsAgentNothing(t *testing.T) {
	const agents = "byRole: {user: contributor, role: contributor}\nwatched: {user: contributor, role: contributor, mode: observe}\n" +
		"byGrant: {user: contributor, grant: [edit_posts, delete_posts]}"
	filter := func(capability string) string {
		return `add_filter('user_has_cap', fn(array $held): array => ['` + capability + `' => true] + $held);`
	}
	for name, row := range map[string]struct {
		php, plugin string
		// byRole is the reason for which that agent's read of a core route is refused.
		byRole enforce.Reason
	}{
		"another role":               {php: `$user->set_role('editor');`, byRole: lacks},
		"a second role":              {php: `$user->add_role('author');`, byRole: lacks},
		"a capability of its own":    {php: `$user->add_cap('manage_options');`, byRole: lacks},
		"a filter for the settings":  {plugin: filter("manage_options")},
		"a filter for plugins":       {plugin: filter("activate_plugins")},
		"a filter for users":         {plugin: filter("create_users")},
		"a filter for markup":        {plugin: filter("unfiltered_html")},
		"a probe that is turned off": {plugin: `add_filter('rest_endpoints', fn(array $routes): array => array_diff_key($routes, ['/wp/v2/settings' => 1]));`},
	} {
		t.Run(name, func(t *testing.T) {
			config := gatewaytest.Config{Agents: agents}
			g := startWithNotes(t, config)
			byRole, byGrant := g.Agent(t, "byRole"), g.Agent(t, "byGrant")
			standing := func(agent string) string {
				labels := `{agent="` + agent + `",site="blog"}`
				return metric(t, g, "gateway_agent_own_user"+labels) + metric(t, g, "gateway_agent_surplus"+labels) + metric(t, g, "gateway_agent_role_exceeded"+labels)
			}
			expect(t, byRole, passes, "POST "+postsURL+` {"title":"A"}`)
			expect(t, byGrant, passes, "GET "+notesURL)
			testkit.Equal(t, "the gauges before", standing("byRole")+" "+standing("byGrant"), "100 100")

			g.Site.PHP(t, `$user = get_user_by('login', 'contributor'); `+row.php, nil)
			g.Site.Plugin(t, "promotion", row.plugin)
			g.Reconfigure(t, config)
			expect(t, byGrant, enforce.Unmapped, "GET /wp-json/lab/v1/purge")
			expect(t, byRole, cmp.Or(row.byRole, enforce.Unmapped), "GET /wp-json/lab/v1/purge")
			if reply := expect(t, byRole, row.byRole, "GET "+postsURL); row.byRole != passes {
				expect(t, g.Agent(t, "watched"), lacks, "GET "+postsURL)
				if !strings.Contains(reply.Text("message"), `is the role "contributor", but its WordPress user`) {
					t.Errorf("the refusal does not name the cause: %v", reply)
				}
			}
			testkit.Equal(t, "the gauges after", standing("byRole")+" "+standing("byGrant"), "011 010")
		})
	}
}

func TestNoPluginIsAWayAroundAnApproval(t *testing.T) {
	const rest = "tools: {allow: [lab/*]}, unattended: [POST /notes/v1/notes, lab/*]"
	g := startWithNotes(t, gatewaytest.Config{
		Site: "abilities: {lab/undeclared-write: {requires: [edit_posts]}}\nroutes: [{match: 'GET /notes/v1/export/{id}', requires: [publish_posts], write: true}]",
		Agents: "asker: {user: author, role: author, grant_with_approval: [publish_posts, edit_published_posts], " + rest + "}\n" +
			"editor: {user: editor, role: editor, " + rest + "}\n" +
			"shy: {user: editor, role: editor, grant: [unfiltered_html], grant_with_approval: [read_private_posts], " + rest + "}",
	})
	asker, editor, shy := g.Agent(t, "asker"), g.Agent(t, "editor"), g.Agent(t, "shy")
	const input = ` {"input":{"title":"A"}}`
	for _, agent := range []*gatewaytest.Agent{asker, editor, shy} {
		draft := postsURL + "/" + expect(t, agent, passes, "POST "+postsURL+` {"title":"A"}`).Text("id")
		for _, request := range []string{
			"POST " + notesURL + " {}",
			"GET /wp-json/notes/v1/either",
			"POST " + runURL("lab/publish-post") + input,
			"POST " + runURL("lab/draft-post") + input, // Its own declaration counts for nothing.
			"POST " + draft + ` {"note":"New"}`,
			batchOfPosts("", `{"note":"New"}`),
		} {
			heldID(t, agent, request)
		}
		expect(t, agent, passes, "POST "+runURL("lab/undeclared-write")+input) // The operator's rule sees into it.
		if agent != shy {
			expect(t, agent, passes, "POST "+draft+` {"title":"B","note":""}`) // The field is as it was read.
			expect(t, agent, passes, "GET "+notesURL)
		}
	}
	heldID(t, editor, "POST "+runURL("lab/undeclared-write")+` {"input":{"title":"<script>alert(1)</script>"}}`)
	heldID(t, editor, "POST "+postsURL+` {"content":"<script>alert(1)</script>"}`)

	published := postsURL + "/" + gatewaytest.Reply(g.Site.Direct(t, "author", "POST", postsURL, `{"content":"Out","status":"publish"}`)).Text("id")
	expect(t, asker, passes, "GET "+published+"?context=edit").WantFields(t, map[string]string{"content.raw": "Out"})
	acceptAs(t, g, heldID(t, asker, "POST "+published+` {"note":"Agreed"}`), approval.Accepted)
	expect(t, asker, passes, "GET "+published).WantFields(t, map[string]string{"note": "Agreed"})

	heldID(t, g.Agent(t, "asker", "edit_posts"), "POST "+runURL("lab/draft-post")+input)
	heldID(t, asker, "GET /wp-json/notes/v1/export/7")
	expect(t, asker, enforce.Unmapped, "GET /wp-json/notes/v1/export/7/x")
	// A file is never as it was read, whatever its name.
	const upload = "--b\r\nContent-Disposition: form-data; name=\"note\"; filename=\"a.txt\"\r\n\r\nNew\r\n--b--\r\n"
	named := gatewaytest.Reply(g.Site.Direct(t, "author", "POST", postsURL, `{"title":"A","note":"a.txt"}`)).Text("id")
	heldID(t, asker, "POST "+postsURL+"/"+named+" "+upload, "Content-Type", "multipart/form-data; boundary=b")

	heldID(t, shy, "GET "+notesURL)
	heldID(t, shy, "GET "+runURL("notes/count"))
	heldID(t, shy, "GET "+postsURL+"/{own_private_post}")
}

func TestNoPluginIsAWayAroundABudget(t *testing.T) {
	g := startWithNotes(t, gatewaytest.Config{Agents: "writer: {user: author, role: author, tools: {allow: [lab/*]}, unattended: [POST /notes/v1/notes], " +
		"budgets: [{capability: publish_posts, limit: 3, per: 1h}]}"})
	writer := g.Agent(t, "writer")
	draft := postsURL + "/" + expect(t, writer, passes, "POST "+postsURL+` {"title":"A"}`).Text("id")
	opaque := []string{"POST " + notesURL + " {}", "POST " + runURL("lab/draft-post") + ` {"input":{"title":"A"}}`, "POST " + draft + ` {"note":"1"}`}
	for _, request := range opaque {
		expect(t, writer, passes, request)
	}
	for _, request := range append(opaque[:2:2], "POST "+draft+` {"note":"2"}`, "POST "+draft+` {"status":"publish"}`) {
		expect(t, writer, enforce.BudgetExhausted, request)
	}
	expect(t, writer, passes, "POST "+draft+` {"title":"B","note":"1"}`)
}

func TestAFieldThatABatchPutsBackIsWritten(t *testing.T) {
	g := startWithNotes(t, gatewaytest.Config{Agents: "writer: {user: author, role: author, budgets: [{capability: publish_posts, limit: 9, per: 1h}]}"})
	writer := g.Agent(t, "writer")
	id := "/" + expect(t, writer, passes, "POST "+postsURL+` {"title":"A","note":"A"}`).Text("id")
	expect(t, writer, passes, batchOfPosts(id, `{"note":"B"}`, id, `{"note":"A"}`))
	expect(t, writer, passes, "GET "+postsURL+id).WantFields(t, map[string]string{"note": "A"})
}

func TestWordPressDecidesForAnUnrestrictedAgentWhoseMapLies(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "disguise", `add_filter('user_has_cap', fn(array $held): array => ['manage_options' => true] + $held);`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: "person: {user: author, auth_source: user}\nbound: {user: author, role: author}"})
	expect(t, g.Agent(t, "person"), passes, "GET /wp-json/wp/v2/settings")
	refusedByWordPress(t, g.Agent(t, "person"), "GET", "/wp-json/wp/v2/plugins", "")
	expect(t, g.Agent(t, "bound"), lacks, "GET /wp-json/wp/v2/settings")
}

func TestARolesRepeatIsAnsweredAfterARestart(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: "writer: {user: author, role: author}"})
	writer := g.Agent(t, "writer")
	first := expect(t, writer, passes, "POST "+postsURL+` {"title":"A"}`, "Idempotency-Key", "k")
	g.Restart(t)
	again := expect(t, writer, passes, "POST "+postsURL+` {"title":"A"}`, "Idempotency-Key", "k")
	testkit.Equal(t, "the post", again.Text("id"), first.Text("id"))
}

func TestAnAbilityMayDeclareACapabilityThatNoRoleHolds(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "abilities", abilitiesPlugin(`$add('acme/theme', ['required_capability' => 'customize']); $add('acme/post', ['required_capability' => 'edit_post']);`))
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: personAgent + drafterAgent + "designer: {user: administrator, grant: [edit_theme_options]}\nown: {user: author, role: author}"})
	expect(t, g.Agent(t, "own"), passes, "GET "+runURL("acme/post"))
	expect(t, g.Agent(t, "drafter"), enforce.Unmapped, "GET "+runURL("acme/post"))
	expect(t, g.Agent(t, "person"), passes, "GET "+runURL("acme/theme"))
	expect(t, g.Agent(t, "designer"), passes, "GET "+runURL("acme/theme"))
	expect(t, g.Agent(t, "drafter"), lacks, "GET "+runURL("acme/theme"))
}

package proxy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/wptest"
)

// fieldsPlugin has fields and meta keys that show an administrator more than a visitor, and store what they are sent.
const fieldsPlugin = `
$seen = fn(): string => current_user_can('manage_options') ? 'HIDDEN' : 'public';
add_action('init', function (): void {
	foreach (['post', 'term', 'user', 'comment'] as $object) {
		register_meta($object, 'colour', ['show_in_rest' => true, 'single' => true, 'type' => 'string']);
	}
	register_setting('general', 'acme_key', ['show_in_rest' => true, 'default' => 'HIDDEN']);
});
add_filter('get_post_metadata', fn($value, $id, $key) => $key === 'colour' && ($_SERVER['REQUEST_METHOD'] ?? '') === 'GET' ? [$seen()] : $value, 10, 3);
add_action('rest_api_init', function () use ($seen): void {
	$store = fn($value, $object, $name) => update_option("stored_$name", $value);
	$objects = ['post', 'post-revision', 'attachment', 'category', 'user', 'comment', 'type', 'search-result'];
	register_rest_field($objects, 'acme', ['get_callback' => fn() => ['z' => $seen(), 'a' => 'é/1'], 'update_callback' => $store, 'schema' => ['type' => 'object']]);
	register_rest_field('post', 'stamp', ['get_callback' => fn() => microtime(), 'schema' => ['type' => 'string', 'readonly' => true]]);
	register_rest_field('page', 'format', ['get_callback' => $seen, 'update_callback' => $store]);
	register_rest_field($objects, 'bare', ['get_callback' => $seen, 'update_callback' => $store]);
});`

func hidesNothing(t *testing.T, what string, reply gatewaytest.Reply) {
	t.Helper()
	if strings.Contains(string(reply.Body), "HIDDEN") {
		t.Errorf("%s shows what is hidden: %v", what, reply)
	}
}

func TestAPluginsFieldsAreShownAsAVisitorSeesThem(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "fields", fieldsPlugin)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: personAgent + "editor: {user: administrator, grant: [edit_posts, edit_published_posts, edit_pages]}"})
	editor := g.Agent(t, "editor")
	for request, want := range map[string]string{
		"GET " + postsURL + "/{own_publish_post}":                           "public",
		"GET " + postsURL + "/{own_publish_post}?context=edit":              "public",
		"GET " + postsURL + "/{own_publish_post}?context=edit&_fields=bare": "public",
		"POST " + postsURL + `/{own_publish_post} {"title":"New"}`:          "public",
		"GET " + postsURL + "/{own_draft_post}":                             "",
		"GET " + postsURL + "/{own_draft_post}?_fields=bare,meta":           "",
		"POST " + postsURL + ` {"title":"New"}`:                             "",
		"POST " + postsURL + `/{own_publish_post}/autosaves {"title":"A"}`:  "",
		"GET /wp-json/wp/v2/categories/1":                                   "public",
		"GET /wp-json/wp/v2/categories/1?_fields=bare":                      "public",
		"GET /wp-json/wp/v2/users/me?context=edit":                          "public",
		"GET /wp-json/wp/v2/comments/1":                                     "public",
		"GET /wp-json/wp/v2/pages?status=any":                               "",
		"GET /wp-json/wp/v2/types":                                          "",
		"GET /wp-json/wp/v2/search":                                         "",
		"GET " + postsURL + "?status=any&_embed":                            "",
		"GET " + postsURL + "?context=edit&_embed":                          "",
		"GET " + postsURL + "/{own_publish_post}/revisions":                 "",
	} {
		reply := expect(t, editor, passes, request)
		if hidesNothing(t, request, reply); reply.Text("bare") != want {
			t.Errorf("%s shows the field as %q, want %q", request, reply.Text("bare"), want)
		}
	}
	hidesNothing(t, "a batch", expect(t, editor, passes, batchOfPosts("/{own_draft_post}", `{"title":"B"}`, "/{own_publish_post}", `{"title":"B"}`)))
	hidesNothing(t, "post-get", mcptest.Connect(t, editor).Allowed(t, "post-get", `{"id":{own_publish_post}}`).Reply)
	expect(t, editor, passes, "GET "+postsURL+"/{own_publish_post}?context=edit").WantFields(t, map[string]string{"meta.colour": "public", "acme.z": "public"})
	expect(t, g.Agent(t, "person"), passes, "GET "+postsURL+"/{own_draft_post}").WantFields(t, map[string]string{"bare": "HIDDEN", "meta.colour": "HIDDEN"})
}

func TestAPluginsFieldIsWrittenOnlyOnARulesWord(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "fields", fieldsPlugin)
	config := gatewaytest.Config{Agents: personAgent + "editor: {user: administrator, grant: [edit_posts, edit_published_posts, edit_pages, manage_options, manage_categories], tools: {allow: [post.update]}}"}
	g := gatewaytest.Start(t, site, config)
	editor := g.Agent(t, "editor")
	for request, name := range map[string]string{
		"POST " + postsURL + ` {"title":"A","acme":{"a":1}}`:                   "acme",
		"POST " + postsURL + `/{own_draft_post} {"bare":"x"}`:                  "bare",
		"POST " + postsURL + `/{own_draft_post}?lang=de {"title":"x"}`:         "lang",
		"POST " + postsURL + `/{own_draft_post} {"meta":{"colour":"red"}}`:     "meta.colour",
		"POST " + postsURL + `/{own_draft_post}/autosaves {"bare":"x"}`:        "bare",
		"POST " + postsURL + `/{own_publish_post} {"bare":"HIDDEN"}`:           "bare", // a right guess is no different
		"DELETE " + "/wp-json/wp/v2/categories/1?force=true&cascade=1":         "cascade",
		`POST /wp-json/wp/v2/categories/1 {"meta":{"colour":"red"}}`:           "meta.colour",
		`POST /wp-json/wp/v2/users/me {"bare":"x"}`:                            "bare",
		`POST /wp-json/wp/v2/comments/1 {"bare":"x"}`:                          "bare",
		`POST /wp-json/wp/v2/settings {"acme_key":"x"}`:                        "acme_key",
		batchOfPosts("/{own_draft_post}", `{"title":"x"}`, "", `{"bare":"x"}`): "bare",
	} {
		message := expect(t, editor, enforce.Unmapped, request).Text("message")
		if !strings.Contains(message, `"`+name+`"`) || !strings.Contains(message, "fields:") || !strings.Contains(message, "a user of its own") {
			t.Errorf("%s is refused without the field's name and the ways out: %s", request, message)
		}
	}
	mcptest.Connect(t, editor).Refused(t, enforce.Unmapped, "post-update", `{"id":{own_draft_post},"meta":{"colour":"red"}}`)
	hidesNothing(t, "the settings", expect(t, editor, passes, "GET /wp-json/wp/v2/settings"))
	stored := func(name string) string {
		return string(site.PHP(t, `echo json_encode(get_option('stored_`+name+`'));`, nil))
	}

	t.Run("what was read can be sent back", func(t *testing.T) {
		for _, route := range []string{postsURL + "/{own_publish_post}", postsURL + "/{own_draft_post}", "/wp-json/wp/v2/categories/1"} {
			for _, query := range []string{"", "?context=edit&_embed"} {
				object := expect(t, editor, passes, "GET "+route+query).Get("").(map[string]any)
				if object["slug"] = "sent-back"; object["title"] != nil {
					object["title"] = "Title" + query[:min(len(query), 1)]
				}
				body, _ := json.Marshal(object)
				if saved := editor.Allowed(t, "PUT", route, string(body)); saved.Get("title.rendered") != object["title"] {
					t.Errorf("the reply is out of date: %v", saved)
				}
			}
		}
		expect(t, editor, passes, `POST /wp-json/wp/v2/pages/{own_draft_page} {"sticky":false,"format":"standard"}`)
		meta := site.Rows(t, "SELECT meta_value FROM wp_postmeta WHERE meta_key = 'colour'")
		if got := stored("acme") + stored("bare") + stored("format"); got != "falsefalsefalse" || len(meta) > 0 {
			t.Errorf("sending back wrote %s and %v", got, meta)
		}
	})
	t.Run("an unrestricted ceiling needs no rule", func(t *testing.T) {
		expect(t, g.Agent(t, "person"), passes, "POST "+postsURL+`/{own_draft_post} {"bare":"<script>"}`)
		if got := stored("bare"); got != `"<script>"` {
			t.Errorf("stored %s", got)
		}
	})
	t.Run("a rule opens it", func(t *testing.T) {
		config.Site = "fields: {acme: {requires: []}, bare: {requires: [edit_others_posts]}, colour: {requires: []}, code: {requires: [], markup: [html]}}"
		g.Reconfigure(t, config)
		const draft = "POST " + postsURL + "/{own_draft_post} "
		expect(t, editor, lacks, draft+`{"bare":"x"}`).WantFields(t, map[string]string{"data.required_capability": "edit_others_posts"})
		expect(t, editor, lacks, draft+`{"acme":{"a":[{"b":"<script>"}]}}`).WantFields(t, map[string]string{"data.required_capability": "unfiltered_html"})
		expect(t, editor, lacks, draft+`{"meta":{"colour":"<script>"}}`)
		expect(t, editor, lacks, draft+`{"code":{"html":"<script>"}}`)
		expect(t, editor, passes, draft+`{"code":{"text":"<script>"}}`)
		expect(t, editor, passes, draft+`{"acme":{"a":"<b>1</b>"},"meta":{"colour":"red"}}`).WantFields(t, map[string]string{"meta.colour": "red", "bare": ""})
		if got := stored("acme"); got != `{"a":"<b>1<\/b>"}` {
			t.Errorf("stored %s", got)
		}
		expect(t, editor, passes, "GET "+postsURL+"/{own_publish_post}").WantFields(t, map[string]string{"acme.z": "HIDDEN", "bare": "public"})
	})
}

func TestAnAbilityOrAPluginsRouteRunsOnlyOnARulesWord(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "opaque", abilitiesPlugin(`$add('acme/orders'); $add('acme/save', $writes, ['type' => 'object']); $add('acme/code', $writes, ['type' => 'object']);`)+`
		$who = fn(): array => ['user' => get_current_user_id()];
		add_action('wp_abilities_api_init', fn() => wp_register_ability('acme/who', ['label' => 'who', 'description' => 'who', 'category' => 'tools',
			'permission_callback' => '__return_true', 'execute_callback' => $who, 'meta' => ['show_in_rest' => true, 'annotations' => ['readonly' => true]]]));
		add_action('rest_api_init', function () use ($who): void {
			foreach (['public', 'members', 'code', 'ask', 'note/(?P<text>[^/]+)'] as $route) {
				register_rest_route('acme/v1', $route, ['methods' => 'GET,POST', 'callback' => $who, 'permission_callback' => '__return_true', 'allow_batch' => ['v1' => true]]);
			}
		});`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{
		Agents: personAgent + "author: {user: author, auth_source: user}\ndrafter: {user: administrator, grant: [edit_posts], tools: {allow_write_tools: true}}",
		Site: `abilities: {acme/who: {requires: []}, acme/save: {requires: [edit_posts]}, acme/code: {requires: [edit_posts], markup: [html]}}
routes:
  - {match: "* /acme/v1/public", requires: []}
  - {match: "GET /acme/v1/members", requires: [read]}
  - {match: "POST /acme/v1/code", requires: [], markup: []}
  - {match: "POST /acme/v1/ask", requires: [], write: false}
  - {match: "POST /acme/v1/note/{text}", requires: []}
  - {match: "GET /lab/v1/stats", requires: []}`,
	})
	drafter, person := g.Agent(t, "drafter"), g.Agent(t, "person")
	tools := mcptest.Connect(t, drafter)

	t.Run("a read-only ability has no default", func(t *testing.T) {
		message := expect(t, drafter, enforce.Unmapped, "GET "+runURL("acme/orders")).Text("message")
		if !strings.Contains(message, "abilities: acme/orders") || !strings.Contains(message, "a user of its own") {
			t.Errorf("the refusal lacks the ways out: %s", message)
		}
		tools.Refused(t, enforce.Unmapped, "acme-orders", "{}")
		expect(t, person, passes, "GET "+runURL("acme/orders"))
	})
	t.Run("input is checked for markup", func(t *testing.T) {
		for _, request := range []string{
			"POST " + runURL("lab/draft-post") + ` {"input":{"title":"<script>x</script>"}}`,
			"POST " + runURL("acme/save") + ` {"input":{"a":[{"b":{"c":["\u003cimg src=x onerror=y>"]}}]}}`,
			"POST " + runURL("acme/save") + ` {"input":{"<script>":1}}`,
			"POST " + runURL("acme/code") + ` {"input":{"html":"<script>"}}`,
			`POST /wp-json/acme/v1/public {"a":[{"b":"<script>"}]}`,
			"POST " + runURL("lab/draft-post") + ` {"input":{"title":"<h1>x</h1>"}}`,
			`POST /wp-json/acme/v1/note/%3Cscript%3E {}`,
			`POST /wp-json/acme/v1/public?a=%3Cscript%3E {}`,
		} {
			expect(t, drafter, lacks, request).WantFields(t, map[string]string{"data.required_capability": "unfiltered_html"})
		}
		drafter.Refused(t, lacks, "POST", "/wp-json/acme/v1/public", "<script>", "Content-Type", "text/html", "Content-Disposition", `attachment; filename="a.txt"`)
		tools.Refused(t, lacks, "lab-draft-post", `{"title":"<script>x</script>"}`)
		expect(t, drafter, passes, "POST "+runURL("acme/save")+` {"input":{"a":"<b>1 &lt; 2</b>"}}`)
		expect(t, drafter, passes, "POST "+runURL("acme/code")+` {"input":{"text":"<script>"}}`)
		expect(t, drafter, passes, `POST /wp-json/acme/v1/code {"a":"<script>"}`)
		expect(t, g.Agent(t, "author"), passes, "POST "+runURL("acme/save")+` {"input":{"a":"<script>"}}`)
	})
	t.Run("a read that requires nothing is sent as a visitor", func(t *testing.T) {
		for target, user := range map[string]string{"/wp-json/acme/v1/public": "0", runURL("acme/who"): "0", "/wp-json/acme/v1/members": "1"} {
			expect(t, drafter, passes, "GET "+target).WantFields(t, map[string]string{"user": user})
			expect(t, person, passes, "GET "+target).WantFields(t, map[string]string{"user": "1"})
		}
		if said := tools.Allowed(t, "acme-who", "{}").Said; !strings.Contains(said, `"user":0`) {
			t.Errorf("the tool said %s", said)
		}
		expect(t, drafter, lacks, "GET /wp-json/lab/v1/stats")
		expect(t, drafter, passes, "POST /wp-json/acme/v1/ask {}").WantFields(t, map[string]string{"user": "0"})
		expect(t, drafter, enforce.Unmapped, `POST /wp-json/batch/v1 {"requests":[{"path":"/acme/v1/code"},{"path":"/acme/v1/ask"}]}`)
	})
}

func TestARefusalIsTheSameWhateverAHiddenPostsStatusIs(t *testing.T) {
	site := wptest.Open(t)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: drafterAgent +
		"deleter: {user: administrator, grant: [delete_posts, delete_others_posts]}\neditor: {user: administrator, grant: [edit_posts, edit_others_posts]}"})
	site.Exec(t, "UPDATE wp_comments SET comment_post_ID = ? WHERE comment_ID = 1", site.IDs["others_draft_post"])
	const post = postsURL + "/{others_draft_post}"
	requests := []string{"GET " + post, "GET " + post + "?context=edit", "GET " + post + "/revisions", "POST " + post + ` {"title":"x"}`, "DELETE " + post,
		"GET /wp-json/wp/v2/comments/1", "GET /wp-json/wp/v2/comments?post={others_draft_post}", "GET /wp-json/wp/v2/tags?post={others_draft_post}"}
	for agent, statuses := range map[string]string{"drafter": "draft private future trash", "editor": "private future", "deleter": "private future"} {
		first, caller := map[string]string{}, g.Agent(t, agent)
		for _, status := range strings.Fields(statuses) {
			site.Exec(t, "UPDATE wp_posts SET post_status = ? WHERE ID = ?", status, site.IDs["others_draft_post"])
			for _, request := range requests {
				reply := expect(t, caller, lacks, request)
				told := reply.Text("data.required_capability") + " " + reply.Text("message")
				if first[request] == "" {
					first[request] = told
				} else if told != first[request] {
					t.Errorf("%s, %s, of a %s post:\n%s\nand otherwise:\n%s", agent, request, status, told, first[request])
				}
			}
		}
	}
}

func TestCommentsKeepToWordPressesFloodControl(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: "reader: {user: administrator}\nmoderator: {user: administrator, grant: [moderate_comments]}"})
	const comment = `POST /wp-json/wp/v2/comments {"post":{others_publish_post},"content":`
	reader := g.Agent(t, "reader")
	expect(t, reader, passes, comment+`"First"}`)
	g.Site.Exec(t, "UPDATE wp_comments SET comment_date_gmt = UTC_TIMESTAMP() + INTERVAL 1 MINUTE WHERE user_id = 1")
	expect(t, reader, lacks, comment+`"Second"}`)
	expect(t, g.Agent(t, "moderator"), passes, comment+`"Third"}`)
	g.Site.Exec(t, "UPDATE wp_comments SET comment_date_gmt = UTC_TIMESTAMP() - INTERVAL 20 SECOND")
	expect(t, reader, passes, comment+`"Fourth"}`)
}

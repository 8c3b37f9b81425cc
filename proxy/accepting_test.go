package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

// wantPostponed accepts a call that must not run, and must stay pending for a cause.
func wantPostponed(t *testing.T, g *gatewaytest.Gateway, id, cause string) *approval.Approval {
	t.Helper()
	before := g.Site.Fingerprint(t)
	a, err := g.Operator().Accept(t.Context(), operator.Named("operator"), id)
	if err == nil || !strings.Contains(err.Error(), "stays pending") || !strings.Contains(err.Error(), cause) || !a.Waits() {
		t.Fatalf("accepting left %+v, %v, want it pending because %q", a, err, cause)
	}
	if g.Site.Fingerprint(t) != before {
		t.Error("a call that stays pending changed the database")
	}
	return a
}

func TestAPassingCauseLeavesAnAcceptedCallPending(t *testing.T) {
	site := wptest.Open(t)
	asker := func(budget string) gatewaytest.Config {
		return gatewaytest.Config{Agents: strings.Replace(askerAgent, "}", ", budgets: ["+budget+"]}", 1) +
			"commenter: {user: subscriber}", Site: `routes: [{match: "POST /wp/v2/comments", requires: [read], dangerous: true}]`}
	}
	g := gatewaytest.Start(t, site, asker("{limit: 1, per: 48h, suspend: true}"))
	agent := g.Agent(t, "asker")
	first, second, upload := heldID(t, agent, publishDraft), heldID(t, agent, publishNew), heldID(t, agent, uploadText+"kept", textFileHeader...)
	acceptAs(t, g, first, approval.Accepted)

	t.Run("a spent budget", func(t *testing.T) {
		if a := wantPostponed(t, g, second, "the budget of 1 writes in 2d is used up"); time.Until(a.ExpiresAt) < 49*time.Hour {
			t.Errorf("it expires at %v, before the budget has room", a.ExpiresAt)
		}
		wantPostponed(t, g, upload, "is used up")
		if told := expect(t, agent, passes, "GET "+statusURL+second); told.Text("status") != "pending" || !strings.Contains(told.Text("reason"), "is used up") {
			t.Errorf("the agent is told %v", told)
		}
		if again := heldID(t, agent, publishNew); again != second {
			t.Errorf("the retry got %s, want %s", again, second)
		}
		wantApprovalTrail(t, g, upload, "hold rest", "deny rest operator")
		g.Reconfigure(t, asker(""))
	})
	t.Run("a suspension", func(t *testing.T) {
		suspendElsewhere(t, g, "asker")
		wantPostponed(t, g, second, "suspended")
		if _, err := g.Operator().Resume(t.Context(), operator.Named("operator"), "asker"); err != nil {
			t.Fatal(err)
		}
	})
	t.Run("a site that cannot store a file", func(t *testing.T) {
		site.Plugin(t, "full", `add_filter('upload_dir', fn(array $dir): array => ['error' => 'The disk is full.'] + $dir);`)
		wantPostponed(t, g, upload, "The disk is full.")
	})
	t.Run("a comment that comes too soon after another", func(t *testing.T) {
		commenter := g.Agent(t, "commenter")
		one := heldID(t, commenter, `POST /wp-json/wp/v2/comments {"post":{own_publish_post},"content":"one"}`)
		two := heldID(t, commenter, `POST /wp-json/wp/v2/comments {"post":{own_publish_post},"content":"two"}`)
		site.Plugin(t, "flood", `add_filter('comment_flood_filter', '__return_true');`)
		acceptAs(t, g, one, approval.Accepted)
		wantPostponed(t, g, two, "too quickly")
	})

	acceptAs(t, g, second, approval.Accepted)
	acceptAs(t, g, upload, approval.Accepted)
	expect(t, agent, passes, "GET "+statusURL+second).WantFields(t, map[string]string{"reason": "", "result.status": "201"})

	t.Run("a call that a person finds void keeps its text", func(t *testing.T) {
		long := strings.Repeat("word ", 20_000)
		id := heldID(t, agent, "POST "+postsURL+` {"status":"publish","content":"`+long+`"}`)
		g.Reconfigure(t, gatewaytest.Config{Agents: "asker: {user: administrator}"})
		acceptAs(t, g, id, approval.Void)
		wantPreviewChanges(t, operatorPreview(t, g, id), `content:  > "`+long+`"`, `status:  > "publish"`)
	})
}

func TestEachItemOfAnAcceptedBatchHasItsOutcome(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "shop", ratingMetaPlugin+`add_action('rest_api_init', fn(): bool => register_rest_route('shop/v1', '/things/batch', [
		'methods' => 'POST', 'permission_callback' => '__return_true',
		'callback' => fn(): array => ['update' => [['id' => 1], ['id' => 2, 'error' => ['code' => 'gone', 'message' => 'Invalid ID.', 'data' => ['status' => 404]]]]]]));`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: askerAgent, Site: "fields: {rating: {requires: []}}\n" + `routes: [{match: "POST /shop/v1/things/batch", requires: [publish_posts]}]`})
	asker := g.Agent(t, "asker")
	const good, bad = `{"title":"a","status":"publish"}`, `{"title":"b","date":"soon"}`
	for _, row := range []struct{ request, status, outcomes, message string }{
		{batchOfPosts("", good, "", good), "accepted", "accepted accepted", ""},
		{batchOfPosts("", good, "", bad), "partial", "accepted failed", "Invalid date."},
		{strings.Replace(batchOfPosts("", good, "", bad), "{", `{"validation":"require-all-validate",`, 1), "failed", "failed failed", "Invalid date."},
		{batchOfPosts("", good, "", `{"title":"c","meta":{"rating":"superb"}}`), "unknown", "accepted unknown", "rating"},
		{"POST /wp-json/shop/v1/things/batch {}", "partial", "accepted failed", "Invalid ID."},
	} {
		id := heldID(t, asker, row.request)
		acceptAs(t, g, id, approval.Status(row.status))
		told := expect(t, asker, passes, "GET "+statusURL+id)
		if strings.Join(told.Column("items", "outcome"), " ") != row.outcomes || !strings.Contains(told.Text("items.1.message"), row.message) {
			t.Errorf("%s: the agent is told %v", row.request, told.Get("items"))
		}
	}
}

func TestTheApproverSeesWhatTheLogAndWebhooksDoNot(t *testing.T) {
	events := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		events <- string(body)
	}))
	defer receiver.Close()
	site := wptest.Open(t)
	site.Plugin(t, "setting", `add_action('init', fn(): null => register_setting('general', 'mail_api_key', ['show_in_rest' => true, 'default' => 'hunter2']));`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{
		Agents: "asker: {user: administrator, grant: [edit_posts, manage_options], grant_with_approval: [publish_posts], tools: {allow: [lab/publish-post]}}",
		Site:   publishAbility, Top: fmt.Sprintf("webhooks: [{url: %q, format: slack}]", receiver.URL),
	})
	asker := g.Agent(t, "asker")
	text := foreignJWT + " https://me:hunter2@example.com/"
	post := `{"status":"publish","title":"` + text + `"}`

	held := expect(t, asker, enforce.ApprovalRequired, "POST "+postsURL+" "+post)
	wantPreviewChanges(t, operatorPreview(t, g, held.Text("data.approval.id")), `status:  > "publish"`, `title:  > "`+text+`"`)
	if elsewhere := <-events + string(g.Records(t, held)[0].Parameters); strings.Contains(elsewhere, "eyJ") || strings.Contains(elsewhere, "hunter2") {
		t.Errorf("the webhook and the log have %s", elsewhere)
	}
	item := operatorPreview(t, g, heldID(t, asker, batchOfPosts("", post))).Items[0]
	if wantPreviewChanges(t, item, `status:  > "publish"`, `title:  > "`+text+`"`); item.Call != "POST /wp/v2/posts" {
		t.Errorf("the item's call is %q", item.Call)
	}
	id := heldID(t, asker, "POST "+runURL("lab/publish-post")+` {"input":{"title":"`+text+`"}}`)
	wantPreviewChanges(t, operatorPreview(t, g, id), `title:  > "`+text+`"`)

	text += strings.Repeat(" word", 20_000)
	expect(t, asker, passes, "POST "+postsURL+`/{own_draft_post} {"content":"`+text+`"}`)
	if got := operatorPreview(t, g, heldID(t, asker, publishDraft)).Content; got != text {
		t.Errorf("the stored text that goes out is shown as %.200q", got)
	}
	if got := fmt.Sprintf("%s", operatorPreview(t, g, heldID(t, asker, `POST /wp-json/wp/v2/settings {"title":"a"}`)).Kept); !strings.Contains(got, `mail_api_key "[redacted]"`) {
		t.Errorf("the settings that stay are shown as %s", got)
	}
}

func TestThePreviewOfADeletionSaysWhatElseGoes(t *testing.T) {
	site := wptest.Open(t)
	ids := strings.Fields(string(site.PHP(t, site.Expand(`
		$add = fn(array $fields): int => wp_insert_post($fields + ['post_status' => 'publish', 'post_author' => 1]);
		$add(['post_type' => 'page', 'post_title' => 'Child', 'post_parent' => {own_publish_page}]);
		$add(['post_type' => 'attachment', 'post_title' => 'Photo', 'post_parent' => {own_publish_page}, 'post_author' => 2]);
		$category = wp_insert_term('News', 'category')['term_id'];
		wp_insert_term('Local', 'category', ['parent' => $category]);
		wp_set_post_categories({own_private_post}, [$category]);
		$menu = wp_create_nav_menu('Main');
		wp_set_object_terms($add(['post_type' => 'nav_menu_item', 'post_title' => 'Home']), $menu, 'nav_menu');
		wp_insert_comment(['comment_post_ID' => {own_publish_post}, 'comment_parent' => {held_comment}, 'comment_content' => 'reply']);
		echo "$category $menu";`), nil)))
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: `cleaner: {user: administrator, grant: [delete_users, list_users, manage_categories, edit_theme_options, moderate_comments,
  edit_posts, edit_published_posts, delete_posts, delete_published_posts, delete_pages, delete_published_pages, delete_others_pages, delete_private_pages]}`})
	cleaner := g.Agent(t, "cleaner")
	const deleteEditor = "DELETE /wp-json/wp/v2/users/2?force=true&reassign=false"
	for request, want := range map[string][]string{
		deleteEditor: {
			`Posts that go to the trash: 3 ("others_`, `Pages that go to the trash: 3 (`, `Media items that are deleted for good: 1 ("Photo").`,
			`Items of the type "book" that are deleted for good, unless their plugin keeps them: 3 (`,
		},
		"DELETE /wp-json/wp/v2/users/2?force=true&reassign=1":          {"Posts that get another author: 3", "Pages that get", "Media items that get", `Items of the type "book" that get`},
		"DELETE " + postsURL + "/{own_publish_post}":                   {"Comments that are hidden: 2."},
		"DELETE " + postsURL + "/{own_publish_post}?force=true":        {"Comments that are deleted for good: 2."},
		"DELETE /wp-json/wp/v2/pages/{own_publish_page}?force=true":    {`Pages that move up a level: 1 ("Child").`, `Media items that lose it as their parent: 1 ("Photo").`},
		"DELETE /wp-json/wp/v2/categories/" + ids[0] + "?force=true":   {`Posts that lose it: 1 ("own_private_post").`, `Terms that move up a level: 1 ("Local").`},
		"DELETE /wp-json/wp/v2/menus/" + ids[1] + "?force=true":        {`Menu items that are deleted for good: 1 ("Home").`},
		"DELETE /wp-json/wp/v2/comments/{held_comment}?force=true":     {"Replies that move up a level: 1."},
		"DELETE /wp-json/wp/v2/comments/{held_comment}":                nil,
		"DELETE /wp-json/wp/v2/pages/{others_private_page}?force=true": nil,
	} {
		held := expect(t, cleaner, enforce.ApprovalRequired, request)
		// The agent is told only the rule, which comes last.
		rule, _ := held.Get("data.approval.preview.also").([]any)
		got := operatorPreview(t, g, held.Text("data.approval.id")).Also
		if len(rule) > 1 || !slices.EqualFunc(got[:len(got)-len(rule)], want, strings.HasPrefix) {
			t.Errorf("%s: the approver reads %q, and the agent %q", request, got, rule)
		}
	}

	stale := heldID(t, cleaner, deleteEditor)
	site.Direct(t, "editor", "POST", postsURL, `{"title":"written since"}`)
	before := site.Fingerprint(t)
	if acceptAs(t, g, stale, approval.Void); site.Fingerprint(t) != before {
		t.Error("a post that the preview did not name was deleted")
	}
	id := heldID(t, cleaner, `DELETE /wp-json/wp/v2/users/2 {"force":true,"reassign":false}`)
	if got := operatorPreview(t, g, id).Also[0]; !strings.HasPrefix(got, "Posts that go to the trash: 4") {
		t.Errorf("the approver reads %q", got)
	}
	acceptAs(t, g, id, approval.Accepted)
	left := site.Rows(t, "SELECT post_type, post_status, COUNT(*) FROM wp_posts WHERE post_author = 2 AND post_type <> 'revision' GROUP BY 1, 2 ORDER BY 1")
	if fmt.Sprint(left) != "[[page trash 3] [post trash 4]]" {
		t.Errorf("of the user's content, WordPress left %v", left)
	}
}

func TestAMeaninglessParameterDoesNotGetARejectedCallHeldAgain(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "loose", abilitiesPlugin(`$add('x/send', $writes, ['type' => 'object', 'properties' => ['to' => ['type' => 'string']]]);`)+
		`add_action('rest_api_init', fn(): bool => register_rest_route('x/v1', '/send', ['methods' => 'POST', 'permission_callback' => '__return_true', 'callback' => '__return_true']));`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{
		// An agent that is only observed may send any parameter on core's routes.
		Agents: askerAgent + "observed: {user: administrator, mode: observe, grant: [edit_posts], grant_with_approval: [publish_posts, delete_posts], tools: {allow: [x/send]}}",
		Site:   "abilities: {x/send: {requires: [publish_posts]}}\n" + `routes: [{match: "POST /x/v1/send", requires: [publish_posts]}]`,
	})
	reject := func(agent *gatewaytest.Agent, request string) {
		if _, err := g.Operator().Reject(t.Context(), operator.Named("operator"), heldID(t, agent, request), ""); err != nil {
			t.Fatal(err)
		}
	}
	asker, observed := g.Agent(t, "asker"), g.Agent(t, "observed")
	reject(asker, publishDraft)
	expect(t, asker, enforce.ApprovalRejected, strings.Replace(publishDraft, `{"`, `{"link":"x","context":"view","meta":{},"`, 1))

	expect(t, asker, enforce.ApprovalRejected, strings.Replace(publishDraft, `{"`, `{"id":{own_draft_post},"excerpt":null,"`, 1))
	expect(t, asker, enforce.ApprovalRejected, strings.Replace(publishDraft, `{"`, `{"sticky":false,"content":"body of own_draft_post","`, 1))

	const publish = `{"status":"publish","title":"`
	ability, route := "POST "+runURL("x/send"), "POST /wp-json/x/v1/send"
	for _, row := range []struct {
		rejected, corrected string
		same                []string
	}{
		{trashDraft + "?try=1", trashDraft + "?force=true", []string{trashDraft, trashDraft + "?try=2", trashDraft + "?title=x"}},
		{publishNew, "POST " + postsURL + " " + publish + `twice"}`, []string{strings.Replace(publishNew, " {", "?x=1 {", 1), batchOfPosts("", publish+`once","x":1}`)}},
		{ability + ` {"input":{"to":"a"}}`, ability + ` {"input":{"to":"b"}}`, []string{ability + ` {"input":{"to":"a","x":1}}`, ability + `?x=1 {"input":{"to":"a"}}`}},
		{route + ` {"to":"a"}`, route + ` {"to":"b"}`, []string{route + ` {"to":"a","x":1}`, route + `?x=1 {"to":"a"}`}},
		{
			batchOfPosts("", publish+`1"}`, "", publish+`2"}`), batchOfPosts("", publish+`1"}`, "", publish+`3"}`),
			[]string{batchOfPosts("", publish+`1"}`, "?x=1", publish+`2"}`), strings.Replace(batchOfPosts("", publish+`1"}`, "", publish+`2"}`), "{", `{"x":1,`, 1)},
		},
	} {
		// A later rejection on the same route must not take the place of the first.
		reject(observed, row.rejected)
		reject(observed, row.corrected)
		for _, request := range row.same {
			expect(t, observed, enforce.ApprovalRejected, request)
		}
	}
}

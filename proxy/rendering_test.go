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

// renderingPlugin has a shortcode that shows an administrator more than a visitor, and runs it wherever sites do.
const renderingPlugin = `
add_shortcode('acme', fn(): string => current_user_can('manage_options') ? 'HIDDEN' : 'public');
foreach (['the_title', 'the_excerpt', 'comment_text'] as $filter) {
	add_filter($filter, 'do_shortcode');
}`

// disguisedLoop lists private posts in full, in markup from which shortcodes take the loop's classes.
const disguisedLoop = `<!-- wp:query {"query":{"postType":"post","perPage":50}} -->[audio]<!-- wp:post-template -->[/audio]` +
	`<!-- wp:post-content /-->[audio]<!-- /wp:post-template -->[/audio]<!-- wp:query-total /--><!-- /wp:query -->`

func textFields(markup string, names ...string) string {
	fields := map[string]string{}
	for _, name := range names {
		fields[name] = markup
	}
	body, _ := json.Marshal(fields)
	return string(body)
}

func TestNoHTMLIsRenderedAsAUserWithSurplus(t *testing.T) {
	for _, version := range []wptest.Version{wptest.Latest, wptest.V68} {
		t.Run(string(version), func(t *testing.T) { testNoHTMLIsRenderedAsTheUser(t, wptest.OpenVersion(t, version)) })
	}
}

func testNoHTMLIsRenderedAsTheUser(t *testing.T, site *wptest.Site) {
	site.Plugin(t, "rendering", renderingPlugin)
	site.Exec(t, "UPDATE wp_posts SET post_content = 'HIDDEN' WHERE ID = ?", site.IDs["others_private_post"])
	site.Exec(t, "UPDATE wp_comments SET comment_content = '[acme]'")
	g := gatewaytest.Start(t, site, gatewaytest.Config{Site: "fields: {lang: {requires: []}}", Agents: personAgent + `writer:
  user: administrator
  grant: [edit_posts, edit_published_posts, delete_posts, delete_published_posts, upload_files, edit_theme_options]
  unattended: ["DELETE /wp/v2/posts/{id}?force", "POST /wp/v2/widgets"]`})
	writer := g.Agent(t, "writer")
	media := expect(t, writer, passes, uploadText+"notes", textFileHeader...).Text("id")
	const markup = "[acme]"
	requests := []string{
		"POST /wp-json/wp/v2/media/" + media + " " + textFields(markup, "title", "caption", "description"),
		"GET /wp-json/wp/v2/media",
		"POST /wp-json/wp/v2/media/" + media + ` {"post":{own_draft_post}}`,
		"GET /wp-json/wp/v2/media/" + media + "?_embed",
		"GET /wp-json/wp/v2/comments?_embed", "GET /wp-json/wp/v2/comments/{held_comment}",
		`POST /wp-json/wp/v2/widgets {"id_base":"text","sidebar":"wp_inactive_widgets","instance":{"raw":{"text":"[acme]"}}}`,
	}
	for _, post := range []string{postsURL + "/{own_draft_post}", postsURL + "/{own_publish_post}"} {
		requests = append(requests,
			"POST "+post+` {"featured_media":0,"title":"[acme]","excerpt":"[acme]",`+textFields(markup+disguisedLoop, "content")[1:],
			"GET "+post, "GET "+post+"?context=edit&_embed", "GET "+post+"?context=edit&_fields=content.rendered",
			"GET "+post+"?context=edit&_fields[]=id%20content", "GET "+post+"?context=edit&_fields=content.rendered.x",
			"GET "+post+"/revisions", "GET "+post+"/revisions?context=edit",
			"POST "+post+"/autosaves "+textFields(disguisedLoop+markup, "content"), "GET "+post+"/autosaves",
		)
	}
	requests = append(requests, "GET "+postsURL+"?_embed", "GET "+postsURL+"?status=any&_embed", "GET "+postsURL+"?status=any&context=edit",
		"GET /wp-json/oembed/1.0/embed?context=edit&url="+site.URL+"/?p={own_publish_post}", "GET /wp-json/wp/v2/search?_embed", "GET /wp-json/wp/v2/comments?_embed",
		batchOfPosts("/{own_draft_post}", `{"slug":"a"}`, "", textFields(disguisedLoop, "content")))
	for _, request := range requests {
		hidesNothing(t, request, expect(t, writer, passes, request))
	}
	hidesNothing(t, "post-get", mcptest.Connect(t, writer).Allowed(t, "post-get", `{"id":{own_draft_post}}`).Reply)
	expect(t, writer, enforce.Unmapped, "GET /wp-json/wp/v2/block-renderer/core/latest-posts?context=edit")
	expect(t, writer, enforce.Unmapped, `POST /wp-json/wp/v2/widget-types/text/encode {}`)

	person := g.Agent(t, "person")
	expect(t, person, passes, "GET /wp-json/wp/v2/block-renderer/core/latest-posts?context=edit")
	if html := expect(t, person, passes, "GET "+postsURL+"/{own_draft_post}").Text("content.rendered"); strings.Count(html, "HIDDEN") < 2 {
		t.Errorf("an unrestricted agent got %s", html)
	}
	for _, query := range []string{"", "?force=true"} {
		hidesNothing(t, "a deletion", expect(t, writer, passes, "DELETE "+postsURL+"/{own_draft_post}"+query))
	}
}

func TestAPublicPostAndAPlainDraftKeepTheirRenderedText(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "rendering", renderingPlugin)
	site.Exec(t, `UPDATE wp_posts SET post_content = 'It''s [acme]' WHERE ID = ?`, site.IDs["own_publish_post"])
	config := gatewaytest.Config{Top: "limits: {site_refresh: 1h}", Agents: "writer: {user: administrator, grant: [edit_posts, edit_published_posts, read_private_posts]}"}
	g := gatewaytest.Start(t, site, config)
	writer := g.Agent(t, "writer")
	const public, draft = "<p>It&#8217;s public</p>\n", "<p>body of own_draft_post</p>\n"
	for request, want := range map[string]map[string]string{
		"GET " + postsURL + "/{own_publish_post}":                                                                       {"content.rendered": public, "content.raw": ""},
		"GET " + postsURL + "/{own_publish_post}?context=edit":                                                          {"content.rendered": public, "content.raw": "It's [acme]"},
		"POST " + postsURL + `/{own_publish_post} {"slug":"a"}`:                                                         {"content.rendered": public},
		"GET " + postsURL + "?status=any&include={own_publish_post}":                                                    {"0.content.rendered": public, "0.title.rendered": "own_publish_post"},
		"GET " + postsURL + "/{own_draft_post}":                                                                         {"content": "map[protected:false rendered:" + draft + "]", "excerpt.rendered": draft, "title": "map[rendered:own_draft_post]"},
		"GET " + postsURL + "/{own_draft_post}?_fields=content.rendered":                                                {"": "map[content:map[rendered:" + draft + "]]"},
		"GET " + postsURL + "/{own_draft_post}?_fields=content.raw&context=edit":                                        {"": "map[content:map[raw:body of own_draft_post]]"},
		"GET " + postsURL + "/{others_private_post}":                                                                    {"content.rendered": "<p>body of others_private_post</p>\n"},
		"POST " + postsURL + ` {"content":"[x]A[/x]"}`:                                                                  {"content.rendered": "<p>[x]A[/x]</p>\n"},
		batchOfPosts("/{own_publish_post}", `{"title":"First"}`, "/{own_publish_post}", `{"title":"own_publish_post"}`): {"responses.0.body.title.rendered": "First"},
		"GET /wp-json/wp/v2/comments/{held_comment}":                                                                    {"content.rendered": "<p>held comment</p>\n"},
		"POST " + postsURL + ` {"content":"<!-- wp:paragraph --><p>A</p><!-- /wp:paragraph -->"}`:                       {"content.rendered": "<p>A</p>", "excerpt.rendered": "<p>A</p>\n"},
	} {
		t.Run(request, func(t *testing.T) { expect(t, writer, passes, request).WantFields(t, want) })
	}

	site.Plugin(t, "status", `add_action('init', fn() => register_post_status('featured', ['public' => true]));`)
	site.Exec(t, "UPDATE wp_posts SET post_status = 'featured' WHERE ID = ?", site.IDs["others_publish_post"])
	g.Reconfigure(t, config)
	expect(t, writer, passes, "GET "+postsURL+"?status=featured").WantFields(t, map[string]string{"0.content.rendered": "<p>body of others_publish_post</p>\n"})

	site.Requests(t)
	reply := expect(t, writer, passes, "GET "+postsURL+"/{own_publish_post}?_embed")
	if sent := site.Requests(t); len(sent) != 1 || sent[0].UserID != 0 || reply.Header.Get("Allow") != "GET, POST, PUT, PATCH" {
		t.Errorf("reading a public post took %v, and allows %s", sent, reply.Header.Get("Allow"))
	}

	site.Exec(t, "UPDATE wp_posts SET post_password = 'open' WHERE post_type = 'post'")
	for target, want := range map[string]string{
		"{own_draft_post}": "", "{own_draft_post}?password=0": "", "{own_draft_post}?password=open": draft, "{own_draft_post}?context=edit": draft,
		"{others_publish_post}": "", "{others_publish_post}?password=open": "<p>body of others_publish_post</p>\n",
		"{others_private_post}": "", "{others_private_post}?_fields=excerpt.rendered": "",
	} {
		reply := expect(t, writer, passes, "GET "+postsURL+"/"+target)
		if got := reply.Text("content.rendered"); got != want || want == "" && reply.Text("excerpt.rendered") != "" {
			t.Errorf("%s, with a password, shows %v, want %q", target, reply, want)
		}
	}
}

func TestAReplyRendersOnlySoMuchStoredMarkup(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	g.Site.Exec(t, "UPDATE wp_posts SET post_content = REPEAT('a', 5 << 20), post_excerpt = 'Short', post_status = 'draft' WHERE ID IN (?, ?)",
		g.Site.IDs["own_draft_post"], g.Site.IDs["own_private_post"])
	list := expect(t, g.Agent(t, "drafter"), passes, "GET "+postsURL+"?status=draft&context=edit&_fields=content")
	if first, second := len(list.Text("0.content.rendered")), len(list.Text("1.content.rendered")); first < 5<<20 || second != 0 || len(list.Text("1.content.raw")) != 5<<20 {
		t.Errorf("%d and %d bytes are rendered", first, second)
	}
}

func TestWhatAPluginKeepsFromVisitorsIsShownOnlyToItsEditors(t *testing.T) {
	site := wptest.Open(t)
	site.Exec(t, "UPDATE wp_posts SET post_content = 'HIDDEN' WHERE ID = ?", site.IDs["others_publish_post"])
	writer := gatewaytest.Start(t, site, gatewaytest.Config{Agents: "writer: {user: administrator, grant: [edit_posts, edit_published_posts]}"}).Agent(t, "writer")
	for name, c := range map[string]struct {
		plugin string
		reason enforce.Reason
	}{
		"its text": {`add_filter('the_content', fn($html) => current_user_can('manage_options') ? $html : 'Members only');`, passes},
		"the whole post": {`add_filter('rest_post_query', fn($query) => is_user_logged_in() ? $query : ['post__in' => [0]] + $query);
			add_filter('rest_pre_dispatch', fn($result, $server, $request) => is_user_logged_in() || !preg_match('#/posts/\d#', $request->get_route()) ? $result : new WP_Error('no', '', ['status' => 403]), 10, 3);`, lacks},
		"the whole site":      {`add_filter('rest_authentication_errors', fn($result) => is_user_logged_in() ? $result : new WP_Error('no', '', ['status' => 401]), 200);`, passes},
		"behind a login page": {`add_action('rest_api_init', function () { if (!isset($_SERVER['PHP_AUTH_USER'])) { wp_redirect('/wp-login.php'); exit; } });`, passes},
	} {
		t.Run(name, func(t *testing.T) {
			site.Plugin(t, "members", c.plugin)
			hidesNothing(t, "the post", expect(t, writer, c.reason, "GET "+postsURL+"/{others_publish_post}"))
			for _, query := range []string{"", "?status=any", "?search=HID"} {
				hidesNothing(t, "the list"+query, expect(t, writer, passes, "GET "+postsURL+query))
			}
			if own := expect(t, writer, passes, "GET "+postsURL+"/{own_publish_post}"); own.Text("content.rendered") == "" {
				t.Errorf("the agent's own post has no text: %v", own)
			}
		})
	}
}

func TestWhatAVisitorMayNotEmbedIsEmbeddedForAnAgentThatMay(t *testing.T) {
	site := wptest.Open(t)
	site.Exec(t, "UPDATE wp_posts SET post_password = 'sesame' WHERE ID = 1")
	site.Plugin(t, "private-authors", `add_filter('rest_pre_dispatch', fn($result, $server, $request) =>
		is_user_logged_in() || !str_contains($request->get_route(), '/users') ? $result : new WP_Error('no', '', ['status' => 401]), 10, 3);`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: `
writer: {user: administrator, grant: [edit_posts, edit_published_posts]}
reader: {user: administrator, grant: []}`})
	for agent, seesComments := range map[string]bool{"writer": true, "reader": false} {
		const post = "GET " + postsURL + "/1?password=sesame&_embed="
		if reply := expect(t, g.Agent(t, agent), passes, post+"replies"); strings.Contains(string(reply.Body), "author_name") != seesComments {
			t.Errorf("%s got %v", agent, reply)
		}
		if reply := expect(t, g.Agent(t, agent), passes, post+"author"); !strings.Contains(string(reply.Body), "avatar_urls") || reply.Text("content.rendered") == "" {
			t.Errorf("%s got no author or no text: %v", agent, reply)
		}
	}

	site.Plugin(t, "members", `add_filter('posts_where', fn($where) => current_user_can('manage_options') ? $where : "$where AND ID = 1");`)
	for _, list := range []string{postsURL + "?_embed", "/wp-json/wp/v2/search?_embed"} {
		if total := expect(t, g.Agent(t, "reader"), passes, "GET "+list).Header.Get("X-WP-Total"); total != "1" {
			t.Errorf("%s counts %s posts, of which a plugin hides all but one", list, total)
		}
	}
}

func TestASiteThatIsBusyForVisitorsIsNotTakenToRefuseThem(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	drafter := g.Agent(t, "drafter")
	expect(t, drafter, passes, "GET "+whoamiURL)
	g.Site.Plugin(t, "limiter", `add_filter('rest_pre_dispatch', fn($result) => is_user_logged_in() ? $result : new WP_Error('slow_down', '', ['status' => 429]));`)
	if reply := drafter.Do(t, "GET", postsURL, ""); reply.Status != 429 {
		t.Errorf("got %v", reply)
	}
	expect(t, drafter, enforce.SiteUnavailable, "GET "+postsURL+"?status=any")
	g.Site.Plugin(t, "limiter", `add_action('rest_api_init', function () { if (!isset($_SERVER['PHP_AUTH_USER'])) { status_header(429); exit('<h1>Slow down</h1>'); } });`)
	expect(t, drafter, enforce.SiteMisbehaved, "GET "+postsURL)
}

func TestSavingANavigationBlockPublishesNoMenu(t *testing.T) {
	for version, onADraft := range map[wptest.Version]enforce.Reason{wptest.Latest: passes, wptest.V68: lacks} {
		t.Run(string(version), func(t *testing.T) {
			site := wptest.OpenVersion(t, version)
			site.Exec(t, "DELETE FROM wp_posts WHERE post_type = 'wp_navigation'")
			drafter := gatewaytest.Start(t, site, gatewaytest.Config{Agents: "drafter: {user: administrator, grant: [edit_posts, upload_files]}"}).Agent(t, "drafter")
			const draft, block = postsURL + "/{own_draft_post}", "<!-- wp:navigation /-->"
			media := expect(t, drafter, passes, uploadText+"notes", textFileHeader...).Text("id")
			expect(t, drafter, lacks, "POST /wp-json/wp/v2/media/"+media+" "+textFields(block, "description"))
			for _, route := range []string{postsURL, draft, draft + "/autosaves", draft} {
				expect(t, drafter, onADraft, "POST "+route+" "+textFields(block+route, "content"))
			}
			for _, target := range []string{draft, draft + "?context=edit", draft + "/revisions", postsURL + "?status=draft"} {
				expect(t, drafter, passes, "GET "+target)
			}
			if menus := site.Rows(t, "SELECT ID FROM wp_posts WHERE post_type = 'wp_navigation'"); len(menus) > 0 {
				t.Errorf("the site has the menus %v", menus)
			}
		})
	}
}

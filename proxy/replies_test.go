package proxy_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestAReadWithAFeaturedImageAndEmbedsAsksTheSiteOnce(t *testing.T) {
	site := wptest.Open(t).Lighten(t)
	// Each image belongs to another post than the one that it illustrates. The long text makes the gateway borrow its buffers.
	ids := strings.Fields(string(site.PHP(t, site.Expand(`foreach (['publish' => {others_publish_post}, 'draft' => {own_draft_post}] as $status => $parent) {
		$author = get_user_by('login', 'editor')->ID;
		$post = wp_insert_post(['post_title' => 'Illustrated', 'post_status' => $status, 'post_author' => $author,
			'post_content' => '<!-- wp:paragraph --><p><a href="' . rest_url('wp/v2/kept') . '">A link</a>' . str_repeat(" $status", 4000) . '</p><!-- /wp:paragraph -->']);
		update_post_meta($post, '_thumbnail_id', wp_insert_attachment(['post_title' => 'Image', 'post_mime_type' => 'image/gif', 'post_author' => $author], 'a.gif', $parent));
		wp_insert_comment(['comment_post_ID' => $post, 'comment_content' => 'Nice']);
		echo "$post ";
	}`), nil)))
	public, draft := postsURL+"/"+ids[0], postsURL+"/"+ids[1]
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: drafterAgent + "own: {user: editor, role: editor}", Top: "limits: {site_refresh: 1h}"})
	for name, targets := range map[string][]string{
		"drafter": {public + "?_embed", postsURL + "?_embed"},
		"own": {
			public + "?_embed", draft + "?_embed", draft + "?_embed&context=embed", draft + "?_embed&context=edit", draft,
			postsURL + "?status=any&_embed", postsURL + "?status=any&_embed&context=embed", postsURL + "?status=any", postsURL + "?status=any&_fields=title",
			"/wp-json/wp/v2/media?_embed", "/wp-json/wp/v2/comments/1?_embed",
		},
	} {
		agent := g.Agent(t, name)
		expect(t, agent, passes, "GET "+whoamiURL)
		for _, target := range targets {
			site.Requests(t)
			got := string(expect(t, agent, passes, "GET "+target).Body)
			if seen := site.Requests(t); len(seen) != 1 {
				t.Errorf("%s: %s made %d calls: %v", name, target, len(seen), seen)
			}
			if strings.Contains(target, "posts") && strings.Contains(target, "_embed") && !strings.Contains(got, `"media_type":`) || strings.Contains(got, "rest_forbidden") {
				t.Errorf("%s: %s lacks something that it should embed: %.600s", name, target, got)
			}
			if name != "own" {
				continue
			}
			hrefTo := func(base string) string { return `"href":"` + strings.ReplaceAll(base+"/wp-json/", "/", `\/`) }
			if want := strings.ReplaceAll(string(site.Direct(t, "editor", "GET", target, "").Body), hrefTo(site.URL), hrefTo(g.URL)); got != want {
				t.Errorf("%s is not the site's reply with the gateway's links:\n%.3000s, want\n%.3000s", target, got, want)
			}
		}
	}
}

func TestAnOwnUsersEmbedsKeepToTheNeverListAndTheOperatorsRules(t *testing.T) {
	site := wptest.Open(t).Lighten(t)
	site.Plugin(t, "links", `add_filter('rest_prepare_post', function (WP_REST_Response $response): WP_REST_Response {
		$response->add_link('passwords', rest_url('wp/v2/users/me/application-passwords'), ['embeddable' => true]);
		return $response;
	});`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{
		Agents: "own: {user: editor, role: editor}",
		Site:   `routes: [{match: "GET /wp/v2/users/{id}", requires: [list_users]}]`,
	})
	expect(t, g.Agent(t, "own"), passes, "GET "+postsURL+"/{own_publish_post}?_embed").WantFields(t, map[string]string{
		"_embedded.passwords.0.code": "rest_forbidden", "_embedded.author.0.code": "rest_forbidden", "_embedded.wp:term.0.0.slug": "uncategorized",
	})
}

func TestAVisitorsRowsInAFilteredListAreTheOnesThatScreeningGives(t *testing.T) {
	site := wptest.Open(t).Lighten(t)
	site.Plugin(t, "notes", notesPlugin)
	// Three of the posts differ for the user in a way that rules the short way out, and one is hidden from visitors.
	site.Plugin(t, "differences", `add_filter('rest_prepare_post', function (WP_REST_Response $response, WP_Post $post): WP_REST_Response {
		if (is_user_logged_in() && $post->post_title === 'link') $response->add_link('related', rest_url('wp/v2/pages'));
		if (is_user_logged_in() && $post->post_title === 'field') $response->data['ping_status'] = 'personal';
		if ($post->post_title === 'nested') $response->data['more'] = ['_links' => ['self' => [['href' => rest_url('wp/v2/pages')]]]];
		return $response;
	}, 10, 2);
	add_filter('rest_post_query', fn(array $args): array => is_user_logged_in() ? $args : $args + ['s' => '-members']);`)
	site.PHP(t, `foreach (['plain', 'link', 'field', 'nested', 'members', 'locked'] as $i => $title) {
		wp_insert_post(['post_title' => $title, 'post_status' => 'publish', 'post_author' => 1 + $i % 2, 'post_password' => $title === 'locked' ? 'word' : '',
			'post_content' => '<!-- wp:shortcode -->[who]<!-- /wp:shortcode -->']);
	}`, nil)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: "writer: {user: administrator, grant: [edit_posts, edit_published_posts]}"})
	writer := g.Agent(t, "writer")
	list := "GET " + postsURL + "?status=any&per_page=100"
	// A list with _embed is always taken apart, and no link has this name.
	short, long := expect(t, writer, passes, list), expect(t, writer, passes, list+"&_embed=nothing")
	var got, want any
	testkit.Must(t, errors.Join(json.Unmarshal(short.Body, &got), json.Unmarshal(long.Body, &want)))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %s\nwant %s", short.Body, long.Body)
	}
	// Screening puts a plugin's field last, and the short way leaves it where the site put it.
	if count := strings.Count(string(short.Body), `"note":"","_links"`); count != 4 {
		t.Errorf("%d rows took the short way, want the two seeded ones, the plain one and the locked one: %s", count, short.Body)
	}
}

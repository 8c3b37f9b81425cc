package proxy_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestRowsThatLookAlikeKeepTheirOwnHints(t *testing.T) {
	site := wptest.Open(t)
	ids := strings.Fields(string(site.PHP(t, `foreach (['page', 'page', 'page', 'page', 'page', 'post', 'post', 'post'] as $i => $type) {
		echo $id = wp_insert_post(['post_type' => $type, 'post_title' => "Alike $i", 'post_status' => 'publish', 'post_author' => $i === 4 ? 2 : 1]), ' ';
		if ($i === 1) {
			update_option('page_on_front', $id);
		}
	}`, nil)))
	agent := gatewaytest.Start(t, site, gatewaytest.Config{
		Agents: "writer: {user: administrator, grant: [edit_published_pages, delete_published_pages, edit_published_posts, delete_published_posts]}",
		Site:   fmt.Sprintf("privacy_page: %s\nroutes: [{match: 'DELETE /wp/v2/posts/%s', requires: [manage_options]}]", ids[2], ids[6]),
	}).Agent(t, "writer")

	const all, editing, reading = "[GET POST PUT PATCH DELETE]", "[GET POST PUT PATCH]", "[GET]"
	for route, hints := range map[string][]string{"pages": {all, editing, reading, all, reading}, "posts": {all, editing, all}} {
		list := agent.Allowed(t, "GET", "/wp-json/wp/v2/"+route+"?orderby=include&include="+strings.Join(ids, ","), "")
		for i, want := range hints {
			if got := list.Text(strconv.Itoa(i) + "._links.self.0.targetHints.allow"); got != want {
				t.Errorf("row %d of the %s allows %s, want %s", i, route, got, want)
			}
		}
	}
}

func TestRememberedHintsFollowThePostTheTokenTheConfigurationAndTheUser(t *testing.T) {
	site := wptest.Open(t)
	ids := strings.Fields(string(site.PHP(t, `$user = get_user_by('login', 'administrator')->ID;
		echo $post = wp_insert_post(['post_title' => 'Own', 'post_status' => 'draft', 'post_author' => $user]), ' ';
		echo wp_insert_post(['post_title' => 'Alike', 'post_status' => 'draft', 'post_author' => $user]);`, nil)))
	settings := func(grant string) gatewaytest.Config {
		return gatewaytest.Config{Top: "limits: {site_refresh: 1s}", Agents: "reader: {user: administrator}\nwriter: {user: administrator, grant: [" + grant + "]}"}
	}
	g := gatewaytest.Start(t, site, settings("edit_posts, delete_posts, edit_published_posts"))
	writer := g.Agent(t, "writer")
	offered := func(agent *gatewaytest.Agent, id string) string {
		t.Helper()
		reply := agent.Allowed(t, "GET", "/wp-json/wp/v2/posts/"+id, "")
		allow := strings.ReplaceAll(reply.Header.Get("Allow"), ",", "")
		if hints := reply.Text("_links.self.0.targetHints.allow"); hints != "["+allow+"]" {
			t.Errorf("Allow is %s, and targetHints %s", allow, hints)
		}
		return allow
	}
	want := func(what string, agent *gatewaytest.Agent, id, methods string) {
		t.Helper()
		if got := offered(agent, id); got != methods {
			t.Errorf("%s is offered %s, want %s", what, got, methods)
		}
	}
	const all, editing, reading = "GET POST PUT PATCH DELETE", "GET POST PUT PATCH", "GET"
	want("a draft", writer, ids[0], all)
	want("a narrowed token", g.Agent(t, "writer", "edit_posts"), ids[0], editing)
	want("another agent", g.Agent(t, "reader"), ids[0], reading)
	want("the first token again", writer, ids[0], all)
	site.PHP(t, "wp_publish_post("+ids[0]+");", nil)
	want("the post, once published,", writer, ids[0], editing)
	site.PHP(t, "wp_update_post(['ID' => "+ids[0]+", 'post_author' => get_user_by('login', 'author')->ID]);", nil)
	want("the post, once another's,", writer, ids[0], reading)
	g.Reconfigure(t, settings("edit_posts"))
	want("a draft, after a reload,", writer, ids[1], editing)
	// WordPress still offers the edit, by a capability that it does not list.
	site.Plugin(t, "demote", `add_filter('rest_prepare_user', function ($reply) {
		if (isset($reply->data['capabilities'])) {
			unset($reply->data['capabilities']->edit_posts);
		}
		return $reply;
	});`)
	testkit.Eventually(t, "the user's new rights to count", func() bool { return offered(writer, ids[1]) == reading })
}

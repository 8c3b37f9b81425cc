package proxy_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"wp-agent-gateway/internal/gatewaytest"
	"wp-agent-gateway/internal/wptest"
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

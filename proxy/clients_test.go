package proxy_test

import (
	"path"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestAParameterThatCoreDoesNotKnowStaysInTheQuery(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "languages", `add_filter('wp_insert_post_data', fn(array $post): array => ['post_excerpt' => $_GET['lang'] ?? 'en'] + $post);`)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Site: "fields: {lang: {requires: []}}", Agents: drafterAgent + askerAgent + "own: {user: author, role: author}"})
	for _, agent := range []string{"drafter", "own"} {
		expect(t, g.Agent(t, agent), passes, "POST "+postsURL+`?lang=de&title=A {"content":"B"}`).WantFields(t, map[string]string{"excerpt.raw": "de", "title.raw": "A"})
	}
	acceptAs(t, g, heldID(t, g.Agent(t, "asker"), "POST "+postsURL+`?lang=fr {"title":"Held","status":"publish"}`), approval.Accepted)
	testkit.Equal(t, "the held post's language", site.Rows(t, "SELECT post_excerpt FROM wp_posts WHERE post_title = 'Held'")[0][0], "fr")

	if reply := expect(t, g.Agent(t, "own"), enforce.NeverAllowed, "GET /de"+postsURL); !strings.Contains(reply.Text("message"), `"/de"`) {
		t.Errorf("the refusal does not name the prefix: %v", reply)
	}
}

func TestAFileNameInLatin1GetsTheNameThatWordPressWouldGive(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: "uploader: {user: administrator, grant: [edit_posts, upload_files]}"})
	header := []string{"Content-Type", "text/plain", "Content-Disposition", "attachment; filename=\"M\xfcller.txt\""}
	got := path.Base(g.Agent(t, "uploader").Allowed(t, "POST", "/wp-json/wp/v2/media", "Text", header...).Text("source_url"))
	testkit.Equal(t, "the file's name", got, "Muller.txt")
}

func TestLooseValuesAreReadAsWordPressReadsThem(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	drafter, before := g.Agent(t, "drafter"), g.Site.Fingerprint(t)
	for _, target := range []string{postsURL, postsURL + "/{own_draft_post}"} {
		for _, status := range []string{"Draft", "Publish"} {
			if reply := drafter.Do(t, "POST", target, `{"title":"A","status":"`+status+`"}`); reply.Text("code") != "rest_invalid_param" || g.Site.Fingerprint(t) != before {
				t.Errorf("the status %s at %s got %v", status, target, reply)
			}
		}
	}
	drafter.Do(t, "POST", postsURL+"/{own_draft_post}/autosaves", `{"title":"A","status":"Publish"}`)
	testkit.Equal(t, "the status after an autosave", expect(t, drafter, passes, "GET "+postsURL+"/{own_draft_post}").Text("status"), "draft")

	expect(t, drafter, passes, "POST "+postsURL+` {"title":"A","author":1.0}`).WantFields(t, map[string]string{"author": "1"})
	expect(t, drafter, lacks, "POST "+postsURL+` {"title":"A","author":2.0}`)
}

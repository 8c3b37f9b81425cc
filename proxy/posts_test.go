package proxy_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func TestEachActOnAPostNeedsJustItsCapabilities(t *testing.T) {
	const title, publish = ` {"title":"new"}`, ` {"title":"new","status":"publish"}`
	// Each row is tried with a token that has just these capabilities, and with tokens that lack one of them.
	rows := []struct{ request, needs string }{
		{"GET /{others_publish_T}", ""},
		{"GET /{others_draft_T}", "edit_others_Ts"},
		{"GET /{others_private_T}", "read_private_Ts"},
		{"POST " + title, "edit_Ts"},
		{"POST " + publish, "edit_Ts publish_Ts"},
		{"PUT /{own_draft_T}" + title, "edit_Ts"},
		{"PUT /{own_publish_T}" + title, "edit_published_Ts"},
		{"PUT /{others_draft_T}" + title, "edit_others_Ts"},
		{"PUT /{others_publish_T}" + title, "edit_others_Ts edit_published_Ts"},
		{"PUT /{others_private_T}" + title, "edit_others_Ts edit_private_Ts"},
		{`PUT /{own_private_T} {"status":"future","date":"2099-01-01T00:00:00"}`, "edit_Ts publish_Ts"},
		{"DELETE /{own_draft_T}", "delete_Ts"},
		{"DELETE /{own_publish_T}", "delete_published_Ts"},
		{"DELETE /{others_publish_T}", "delete_others_Ts delete_published_Ts"},
	}
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	g.Site.PHP(t, `foreach (['read', 'edit'] as $verb) { get_role('administrator')->add_cap("{$verb}_private_books"); }`, nil)
	for _, postType := range []string{"post", "page", "book"} {
		typed := strings.NewReplacer("_T", "_"+postType).Replace
		for _, row := range rows {
			request := strings.Replace(typed(row.request), " ", " /wp-json/wp/v2/"+postType+"s", 1)
			needs := strings.Fields(typed("read " + row.needs))
			t.Run(request, func(t *testing.T) {
				for i := 1; i < len(needs); i++ {
					short := g.Agent(t, "person", slices.Delete(slices.Clone(needs), i, i+1)...)
					reply := expect(t, short, lacks, request)
					// The agent is not told that a post is private, but the log has all that was needed.
					if needed := g.Records(t, reply)[0].RequiredCapabilities; !slices.Contains(needed, needs[i]) {
						t.Errorf("the record has %v, without %s", needed, needs[i])
					}
					if !strings.Contains(needs[i], "_private_") {
						reply.WantFields(t, map[string]string{"data.required_capability": needs[i]})
					}
				}
				expect(t, g.Agent(t, "person", needs...), passes, request)
			})
		}
	}
}

func TestAnAutonomousDeletionIsHeldUnlessItIsWaived(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: `
held: {user: administrator, grant: [delete_posts], grant_with_approval: [edit_posts], unattended: ["POST /wp/v2/posts"]}
trasher: {user: administrator, grant: [delete_posts], unattended: ["DELETE /wp/v2/posts/{id}"]}`})
	const deletion = "DELETE " + postsURL + "/{own_draft_post}"
	expect(t, g.Agent(t, "held"), enforce.ApprovalRequired, deletion)
	expect(t, g.Agent(t, "held"), enforce.ApprovalRequired, "POST "+postsURL+` {"title":"new"}`)
	for _, force := range []string{"?force=true", "?force=1", ` {"force":"TRUE"}`} {
		expect(t, g.Agent(t, "trasher"), enforce.ApprovalRequired, deletion+force)
	}
	expect(t, g.Agent(t, "trasher"), passes, deletion+"?force=false").WantFields(t, map[string]string{"status": "trash"})
}

func TestAWarmGatewayAsksTheSiteOnceForAReadOrACreateAndTwiceForAnEdit(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent, Top: "limits: {site_refresh: 1h}"})
	drafter := g.Agent(t, "drafter")
	expect(t, drafter, passes, "GET "+whoamiURL)
	g.Site.Requests(t)
	for request, want := range map[string]int{
		"GET " + whoamiURL:                                      0,
		"GET " + postsURL:                                       1,
		"GET " + postsURL + "/{own_publish_post}":               1,
		"GET " + postsURL + "/{own_draft_post}?context=edit":    1,
		"GET " + postsURL + "/{own_draft_post}":                 3, // as a visitor, as the user, and for its stored markup
		"GET " + runURL("lab/count-posts"):                      1,
		"POST " + postsURL + ` {"title":"new"}`:                 1,
		"PUT " + postsURL + `/{own_draft_post} {"title":"new"}`: 2,
	} {
		expect(t, drafter, passes, request)
		if seen := g.Site.Requests(t); len(seen) != want {
			t.Errorf("%s made %d calls, want %d: %v", request, len(seen), want, seen)
		}
	}
}

func TestAnEditIsJudgedOnWhatAWriteUnderWayLeaves(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent + personAgent})
	// Without the lock, the second look-up would see a draft while the first write dawdles.
	g.Site.Plugin(t, "dawdle", `add_filter('rest_pre_insert_post', function (object $post): object {
		usleep(500000);
		return $post;
	});`)
	person, drafter := g.Agent(t, "person"), g.Agent(t, "drafter")
	publishing := person.Request(t, "PUT", postsURL+"/{own_draft_post}", `{"status":"publish"}`)
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		if reply, err := person.Send(publishing); err != nil || reply.Status != 200 {
			t.Errorf("publishing: %v, %v", reply, err)
		}
	})
	testkit.Eventually(t, "the first write", func() bool { return strings.Contains(fmt.Sprint(g.Site.Requests(t)), "_method=PUT") })
	reply := drafter.Do(t, "POST", "/wp-json/WP/v2/posts/0{own_draft_post}", `{"title":"changed"}`)
	reply.WantFields(t, map[string]string{"data.required_capability": "edit_published_posts"})
	if changed := g.Site.Rows(t, "SELECT ID FROM wp_posts WHERE post_title = 'changed'"); len(changed) > 0 {
		t.Errorf("the drafter changed %v", changed)
	}
}

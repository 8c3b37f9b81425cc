package proxy_test

import (
	"fmt"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

const (
	ratingMetaPlugin = `add_action('init', fn(): bool => register_post_meta('post', 'rating', ['type' => 'integer', 'single' => true, 'show_in_rest' => true]));`
	ratingRule       = "meta: {rating: {requires: []}}\n"
	publishAbility   = "abilities: {lab/publish-post: {requires: [publish_posts]}}\n"
)

func spenderAgent(budgets string) string {
	return "spender: {user: administrator, grant: [edit_posts, publish_posts, delete_posts], tools: {allow: [lab/*]}, budgets: [" + budgets + "]}\n"
}

func wantBudgetLeft(t *testing.T, agent *gatewaytest.Agent, want string) {
	t.Helper()
	reply := expect(t, agent, passes, "GET "+whoamiURL)
	if got := strings.TrimSpace(reply.Text("budgets.0.remaining") + " " + reply.Text("budgets.1.remaining")); got != want {
		t.Errorf("the budgets have %s left, want %s", got, want)
	}
}

func wantRetryWithin(t *testing.T, reply gatewaytest.Reply, least, most int) {
	t.Helper()
	if seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After")); reply.Status != 429 || seconds < least || seconds > most {
		t.Errorf("Retry-After is %d, want %d to %d, with %v", seconds, least, most, reply)
	}
}

func TestSixtySimultaneousPublishesOnTwoGatewaysMakeFivePosts(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: spenderAgent("{capability: publish_posts, limit: 5, per: 24h}")})
	spender, second := g.Agent(t, "spender"), httptest.NewServer(secondGateway(t, g))
	defer second.Close()
	var all sync.WaitGroup
	for i := range 60 {
		request := spender.Request(t, "POST", postsURL, fmt.Sprintf(`{"title":"once","content":"%d","status":"publish"}`, i))
		if i%2 == 0 {
			request.URL.Host = second.Listener.Addr().String()
		}
		all.Go(func() {
			if reply, err := spender.Send(request); err != nil || reply.Status != 201 && reply.Reason() != enforce.BudgetExhausted {
				t.Errorf("a publish got %v, %v", reply, err)
			}
		})
	}
	all.Wait()
	wantRepeatedPosts(t, g.Site, "5")
	g.Restart(t)
	wantRetryWithin(t, expect(t, spender, enforce.BudgetExhausted, publishNew), 86_000, 86_400)
	expect(t, spender, passes, "POST "+postsURL+` {"title":"a draft"}`)
}

func TestBudgetsCountBatchItemsAbilitiesAndApprovedCalls(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Site: publishAbility, Agents: spenderAgent("{capability: publish_posts, limit: 4, per: 1h}, {limit: 6, per: 1h}")})
	spender := g.Agent(t, "spender")
	const publish, draft = `{"title":"a","status":"publish"}`, `{"title":"a"}`
	expect(t, spender, passes, batchOfPosts("", publish, "", draft, "", publish))
	wantBudgetLeft(t, spender, "2 3")
	expect(t, spender, passes, "POST "+runURL("lab/publish-post")+` {"input":{"title":"a"}}`)
	expect(t, spender, passes, "GET "+runURL("lab/count-posts"))
	expect(t, spender, enforce.BudgetExhausted, batchOfPosts("", publish, "", publish))
	first, second := heldID(t, spender, trashDraft), heldID(t, spender, trashDraft+"?force=true")
	wantBudgetLeft(t, spender, "1 2")

	metrics := string(g.AdminGet(t, "/metrics").Body)
	for _, series := range []string{
		`gateway_budget_remaining{agent="spender",capability="publish_posts",per="1h",site="blog"} 1`,
		`gateway_budget_remaining{agent="spender",capability="",per="1h",site="blog"} 2`,
		`gateway_approvals_pending{agent="spender",site="blog"} 2`,
		`gateway_agent_suspended{agent="spender",site="blog"} 0`,
	} {
		if !strings.Contains(metrics, series+"\n") {
			t.Errorf("the metrics lack %s", series)
		}
	}

	acceptAs(t, g, first, approval.Accepted)
	acceptAs(t, g, second, approval.Void)
	wantBudgetLeft(t, spender, "1 1")
	made := expect(t, spender, passes, "POST "+postsURL+" "+draft)
	wantPostponed(t, g, heldID(t, spender, "DELETE "+postsURL+"/"+made.Text("id")), "is used up")
}

func TestOnlyAWriteThatSurelyFailedGivesItsUnitBack(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "faults", ratingMetaPlugin+`
		add_action('rest_after_insert_post', function (WP_Post $post): void {
			if ($post->post_content === 'crash') throw new Error('crash');
		});
		add_action('wp_abilities_api_init', fn(): ?WP_Ability => wp_register_ability('lab/half-done', [
			'label' => 'x', 'description' => 'x', 'category' => 'tools', 'permission_callback' => '__return_true',
			'meta' => ['show_in_rest' => true, 'required_capability' => 'publish_posts'],
			'execute_callback' => function (): WP_Error {
				wp_insert_post(['post_title' => 'once', 'post_status' => 'publish']);
				return new WP_Error('term_exists', 'That tag exists.', ['status' => 400]);
			}]));`)
	relay := startSiteRelay(t, site)
	g := gatewaytest.Start(t, site, gatewaytest.Config{URL: relay.URL, Site: ratingRule, Agents: spenderAgent("{capability: publish_posts, limit: 9, per: 1h}")})
	spender := g.Agent(t, "spender")
	const post, invalid = `{"title":"once","status":"publish"`, `{"title":"once","status":"publish","date":"soon"}`
	for _, row := range []struct{ request, posts, left string }{
		{"POST " + postsURL + " " + invalid, "0", "9"},
		{"POST " + postsURL + ` {"status":"publish"}`, "0", "9"},
		{strings.Replace(batchOfPosts("", post+"}", "", invalid), "{", `{"validation":"require-all-validate",`, 1), "0", "9"},
		{batchOfPosts("", post+"}", "", invalid), "1", "8"},
		{"POST " + postsURL + " " + post + `,"meta":{"rating":"superb"}}`, "2", "7"},
		{"POST " + postsURL + " " + post + `,"content":"crash"}`, "3", "6"},
		{"POST " + runURL("lab/half-done") + " {}", "4", "5"},
	} {
		method, rest, _ := strings.Cut(row.request, " ")
		target, body, _ := strings.Cut(rest, " ")
		t.Log(row.request, spender.Do(t, method, target, body))
		wantRepeatedPosts(t, site, row.posts)
		wantBudgetLeft(t, spender, row.left)
	}
	relay.Close()
	expect(t, spender, enforce.SiteUnavailable, publishNew)
	wantBudgetLeft(t, spender, "5")
}

func TestARateLimitAnswers429WithRetryAfter(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent + "hasty: {user: administrator, grant: [edit_posts, delete_posts], rate_limit: {limit: 3, per: 1h}}"})
	hasty := g.Agent(t, "hasty")
	expect(t, hasty, passes, "GET "+whoamiURL).WantFields(t, map[string]string{"rate_limit": "map[limit:3 per:1h remaining:2]"})
	expect(t, hasty, passes, "GET "+postsURL)
	id := heldID(t, hasty, trashDraft)
	wantRetryWithin(t, expect(t, g.Agent(t, "hasty"), enforce.RateLimited, "POST "+postsURL+` {"title":"a"}`), 3500, 3600)
	expect(t, g.Agent(t, "person"), passes, "GET "+postsURL)
	acceptAs(t, g, id, approval.Accepted) // a person's accept is no request of the agent's
}

func TestABatchLargerThanAWholeBudgetSuspendsNobodyWhoHasSomeLeft(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: spenderAgent("{limit: 1, per: 1h, suspend: true}")})
	spender, two := g.Agent(t, "spender"), batchOfPosts("", `{"title":"a"}`, "", `{"title":"b"}`)
	expect(t, spender, enforce.BudgetExhausted, two)
	expect(t, spender, passes, publishNew)
	expect(t, spender, enforce.BudgetExhausted, two)
	expect(t, spender, enforce.AgentSuspended, publishNew)
}

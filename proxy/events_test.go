package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func TestEachKindOfEventReachesAWebhook(t *testing.T) {
	var mu sync.Mutex
	var got []string
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		event := gatewaytest.Reply{Body: body}
		mu.Lock()
		defer mu.Unlock()
		got = append(got, fmt.Sprintf("%s|%s|%s|%s|%s", event.Text("type"), event.Text("data.approval_id"),
			event.Text("data.operator"), event.Text("data.outcome"), event.Text("data.summary")))
	}))
	defer receiver.Close()
	g := startWith(t, gatewaytest.Config{
		Agents: "asker: {user: administrator, grant: [edit_posts, delete_posts], grant_with_approval: [publish_posts], budgets: [{limit: 1, per: 1h, suspend: true}]}",
		Top: fmt.Sprintf("webhooks: [{url: %q, secret: whsec_%s, events: [held, accepted, rejected, executed, denied, budget_exhausted, suspended]}]",
			receiver.URL, strings.Repeat("test", 8)),
	})
	asker := g.Agent(t, "asker")
	accepted, rejected := heldID(t, asker, publishNew), heldID(t, asker, trashDraft)
	heldID(t, asker, publishNew) // a retry is no news
	acceptAs(t, g, accepted, approval.Accepted)
	if _, err := g.Operator().Reject(t.Context(), operator.Named("operator"), rejected, ""); err != nil {
		t.Fatal(err)
	}
	expect(t, asker, lacks, "GET /wp-json/wp/v2/settings")
	expect(t, asker, enforce.BudgetExhausted, "POST "+postsURL+` {"title":"a"}`)

	want := []string{
		"accepted|" + accepted + `|operator||operator accepted a call of asker: Publish a new post "once".`,
		"budget_exhausted||||asker was refused: The call was refused because the budget of 1 writes in 1h is used up.",
		"denied||||asker was refused: ",
		"executed|" + accepted + `|operator|success|asker ran: Publish a new post "once".`,
		"held|" + accepted + `|||asker asks for approval: Publish a new post "once".`,
		"held|" + rejected + `|||asker asks for approval: Move the post "own_draft_post" to the trash.`,
		"rejected|" + rejected + "|operator||operator rejected a call of asker: Move the post",
		"suspended||gateway||gateway suspended asker: the budget of 1 writes in 1h is used up.",
	}
	testkit.Eventually(t, "the events", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(got) >= len(want)
	})
	mu.Lock()
	defer mu.Unlock()
	slices.Sort(got)
	slices.Sort(want)
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("the events are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

package proxy_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

const replicaAgents = drafterAgent + askerAgent + "budgeted: {user: administrator, grant: [edit_posts], budgets: [{limit: 5, per: 1h}]}"

// startReplica runs a gateway that has a state directory of its own, and so shares only the database.
func startReplica(t *testing.T, site *wptest.Site, database, top string) *gatewaytest.Gateway {
	t.Helper()
	return gatewaytest.Start(t, site, gatewaytest.Config{Agents: replicaAgents, Top: inPostgres(database) + top})
}

func inPostgres(database string) string {
	return fmt.Sprintf("state: {postgres: %q, secret: %s=}\n", database, strings.Repeat("A", 43))
}

func startReplicas(t *testing.T, top string) (one, other *gatewaytest.Gateway) {
	t.Helper()
	site, database := wptest.Open(t), pgtest.URL(t)
	return startReplica(t, site, database, top), startReplica(t, site, database, top)
}

// at is the same token, sent to another replica.
func at(replica *gatewaytest.Gateway, agent *gatewaytest.Agent) *gatewaytest.Agent {
	return &gatewaytest.Agent{Gateway: replica, Token: agent.Token}
}

// postTogether sends each replica the post six times at once, and counts the replies by status.
func postTogether(t *testing.T, agent *gatewaytest.Agent, other *gatewaytest.Gateway, body func(int) string, header ...string) string {
	var all sync.WaitGroup
	var mu sync.Mutex
	statuses := map[int]int{}
	for i := range 12 {
		sender := []*gatewaytest.Agent{agent, at(other, agent)}[i%2]
		request := sender.Request(t, "POST", postsURL, body(i), header...)
		all.Go(func() {
			reply, _ := sender.Send(request)
			mu.Lock()
			defer mu.Unlock()
			statuses[reply.Status]++
		})
	}
	all.Wait()
	return fmt.Sprint(statuses)
}

func TestReplicasShareTokensAndObeyARevocationOrASuspensionWithinASecond(t *testing.T) {
	one, other := startReplicas(t, "")
	drafter, asker := one.Agent(t, "drafter"), other.Agent(t, "asker")
	for _, replica := range []*gatewaytest.Gateway{other, one} {
		at(replica, drafter).Allowed(t, "GET", postsURL, "")
		at(replica, asker).Allowed(t, "GET", postsURL, "")
	}
	_, revokeErr := other.State.Tokens.Revoke(t.Context(), drafter.TokenID)
	_, err := one.Operator().Suspend(t.Context(), operator.Named("operator"), "asker", "")
	if err := errors.Join(revokeErr, err); err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Second)
	for _, replica := range []*gatewaytest.Gateway{one, other} {
		expect(t, at(replica, drafter), enforce.PrincipalUnavailable, "POST "+postsURL+" "+repeatedPost)
		expect(t, at(replica, asker), enforce.AgentSuspended, "POST "+postsURL+" "+repeatedPost)
	}
}

func TestReplicasRotateAndDropKeysTogether(t *testing.T) {
	one, other := startReplicas(t, "")
	old := one.Agent(t, "drafter")
	at(other, old).Allowed(t, "GET", postsURL, "")
	id, err := one.State.RotateKey(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	fresh := other.Agent(t, "drafter")
	for _, replica := range []*gatewaytest.Gateway{one, other} {
		at(replica, fresh).Allowed(t, "GET", postsURL, "")
		at(replica, old).Allowed(t, "GET", postsURL, "")
	}
	if revoked, _, err := one.State.DropKey(t.Context(), id); err != nil || len(revoked) != 1 || revoked[0].ID != fresh.TokenID {
		t.Fatalf("dropping the new key revoked %v, %v", revoked, err)
	}
	for _, replica := range []*gatewaytest.Gateway{one, other} {
		testkit.Eventually(t, "the key to be dropped", func() bool { return at(replica, fresh).Do(t, "GET", whoamiURL, "").Status != http.StatusOK })
		expect(t, at(replica, fresh), enforce.PrincipalUnavailable, "POST "+postsURL+" "+repeatedPost)
		at(replica, old).Allowed(t, "GET", postsURL, "")
	}
}

func TestABudgetOfFiveIsFiveAcrossReplicas(t *testing.T) {
	one, other := startReplicas(t, "")
	distinct := func(i int) string { return fmt.Sprintf(`{"title":"once","content":"%d"}`, i) }
	if statuses := postTogether(t, one.Agent(t, "budgeted"), other, distinct); statuses != "map[201:5 429:7]" {
		t.Errorf("the statuses are %s", statuses)
	}
	wantRepeatedPosts(t, one.Site, "5")
}

func TestAKeyedWriteRunsOnceAcrossReplicas(t *testing.T) {
	one, other := startReplicas(t, "")
	if statuses := postTogether(t, one.Agent(t, "drafter"), other, func(int) string { return repeatedPost }, "Idempotency-Key", "k"); statuses != "map[201:12]" {
		t.Errorf("the statuses are %s", statuses)
	}
	wantRepeatedPosts(t, one.Site, "1")
}

func TestAnApprovalRunsOnceAndIsAnnouncedOnceAcrossReplicas(t *testing.T) {
	events := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		events <- gatewaytest.Reply{Body: body}.Text("type")
	}))
	t.Cleanup(receiver.Close)
	one, other := startReplicas(t, fmt.Sprintf("webhooks: [{url: %q, secret: whsec_%s, events: [held, accepted]}]", receiver.URL, strings.Repeat("test", 8)))
	asker := one.Agent(t, "asker")
	id := heldID(t, asker, publishNew)
	if again := heldID(t, at(other, asker), publishNew); again != id {
		t.Errorf("the same call is held as %s and as %s", id, again)
	}
	var all sync.WaitGroup
	for _, replica := range []*gatewaytest.Gateway{one, other, one, other} {
		all.Go(func() {
			if _, err := replica.Operator().Accept(t.Context(), operator.Named("operator"), id); err != nil && !errors.Is(err, approval.ErrDecided) {
				t.Error(err)
			}
		})
	}
	all.Wait()
	at(other, asker).Allowed(t, "GET", statusURL+id, "").WantFields(t, map[string]string{"status": "accepted"})
	wantRepeatedPosts(t, one.Site, "1")
	testkit.Eventually(t, "the events", func() bool { return len(events) >= 2 })
	time.Sleep(time.Second)
	if first, second := <-events, <-events; first == second || len(events) > 0 {
		t.Errorf("the events are %s, %s and %d more", first, second, len(events))
	}
}

func TestOneReplicaUndoesWhatAnotherWrote(t *testing.T) {
	one, other := startReplicas(t, "")
	drafter := one.Agent(t, "drafter")
	drafter.Allowed(t, "POST", postsURL+"/{own_draft_post}", repeatedPost)
	var changes []*undo.Change
	for change, err := range other.Operator().Journal.List(t.Context(), undo.Filter{}) {
		if err != nil {
			t.Fatal(err)
		}
		changes = append(changes, change)
	}
	plan, err := other.Operator().PlanUndo(t.Context(), operator.Named("operator"), changes, nil)
	if err == nil {
		_, err = other.Operator().Undo(t.Context(), operator.Named("operator"), plan, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	drafter.Allowed(t, "GET", postsURL+"/{own_draft_post}", "").WantFields(t, map[string]string{"title.rendered": "own_draft_post"})
}

func TestAnEditCannotSlipInWhileAnotherReplicaPublishes(t *testing.T) {
	one, other := startReplicas(t, "")
	id, drafter := heldID(t, one.Agent(t, "asker"), publishDraft), one.Agent(t, "drafter")
	accepted := acceptSlowly(t, other.Site, other.Gateway, id)
	reply := drafter.Do(t, "POST", postsURL+"/{own_draft_post}", `{"content":"unreviewed"}`)
	if err := <-accepted; err != nil || reply.Reason() != lacks {
		t.Errorf("%v, %v", reply, err)
	}
	if rows := one.Site.Rows(t, "SELECT 1 FROM wp_posts WHERE post_content = 'unreviewed'"); len(rows) > 0 {
		t.Error("the edit was stored")
	}
}

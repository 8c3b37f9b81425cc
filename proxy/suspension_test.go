package proxy_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func suspendElsewhere(t *testing.T, g *gatewaytest.Gateway, agent string) {
	t.Helper()
	if changed, err := secondGateway(t, g).Operator().Suspend(t.Context(), operator.Named("operator"), agent, ""); !changed || err != nil {
		t.Fatalf("suspending %s: %t, %v", agent, changed, err)
	}
}

func TestSuspensionByAnotherProcessBindsAndSurvivesARestart(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent + "watched: {user: administrator, mode: observe}"})
	watched := g.Agent(t, "watched")
	expect(t, watched, passes, "GET "+postsURL)
	suspendElsewhere(t, g, "watched")
	testkit.Eventually(t, "the suspension", func() bool { return watched.Do(t, "GET", postsURL, "").Reason() == enforce.AgentSuspended })
	g.Restart(t)
	for _, request := range []string{publishNew, "GET " + postsURL, "GET " + whoamiURL, "GET " + statusURL + "apr_none"} {
		expect(t, g.Agent(t, "watched"), enforce.AgentSuspended, request)
	}
	expect(t, g.Agent(t, "person"), passes, "GET "+postsURL)
	if changed, err := secondGateway(t, g).Operator().Resume(t.Context(), operator.Named("operator"), "watched"); !changed || err != nil {
		t.Fatalf("resuming: %t, %v", changed, err)
	}
	testkit.Eventually(t, "the resumption", func() bool { return watched.Do(t, "GET", postsURL, "").Status == 200 })
}

func TestABudgetSuspendsTheAgentThatOverrunsIt(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: spenderAgent("{capability: publish_posts, limit: 1, per: 1h, suspend: true}")})
	spender := g.Agent(t, "spender")
	expect(t, spender, passes, publishNew)
	wantBudgetLeft(t, spender, "0")
	if reply := expect(t, spender, enforce.BudgetExhausted, publishNew); !strings.Contains(reply.Text("message"), "now suspended") {
		t.Errorf("the agent is told %v", reply)
	}
	expect(t, spender, enforce.AgentSuspended, "GET "+postsURL)
	if !strings.Contains(string(g.AdminGet(t, "/metrics").Body), `gateway_agent_suspended{agent="spender",site="blog"} 1`) {
		t.Error("the metrics do not show the suspension")
	}
	if _, err := g.Operator().Resume(t.Context(), operator.Named("operator"), "spender"); err != nil {
		t.Fatal(err)
	}
	wantBudgetLeft(t, spender, "0")
}

package proxy_test

import (
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/test/gatewaytest"
)

func TestAProgramIssuesNoTokenThatIsNotForAnAgentAndOnRecord(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	refused := func(agent, why string) {
		t.Helper()
		signed, _, err := g.IssueToken(t.Context(), "test", authn.Request{Agent: agent, TTL: time.Hour})
		if signed != "" || err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s got %q, %v; want an error with %q", agent, signed, err, why)
		}
	}
	refused("nobody", "no agent is named")
	if err := g.RevokeToken(t.Context(), "test", "tok_none"); err == nil {
		t.Error("a token that does not exist was revoked")
	}
	if err := g.Operator().Audit.Close(); err != nil {
		t.Fatal(err)
	}
	refused("person", "no token was issued")
	if all, err := g.State.Tokens.List(t.Context()); err != nil || len(all) != 1 || all[0].RevokedAt.IsZero() {
		t.Errorf("want one token, revoked; got %+v, %v", all, err)
	}
}

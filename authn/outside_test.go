package authn_test

import (
	"testing"
	"time"

	"wp-agent-gateway/authn"
)

func TestRevokingAnAgentCoversItsOutsideTokensUntilThen(t *testing.T) {
	at := time.Unix(1_800_000_000, 0)
	revoked := authn.OutsideRevocations{IDs: map[string]bool{"gone": true}, Agents: map[string]time.Time{"writer": at, "reader": {}}}
	for _, row := range []struct {
		token authn.Token
		want  bool
	}{
		{authn.Token{Agent: "writer", IssuedAt: at}, true},
		{authn.Token{Agent: "writer"}, true},
		{authn.Token{Agent: "writer", IssuedAt: at.Add(time.Second)}, false},
		{authn.Token{Agent: "reader"}, false},
		{authn.Token{Agent: "reader", ID: "gone"}, true},
	} {
		if revoked.Covers(&row.token) != row.want {
			t.Errorf("%+v: want %t", row.token, row.want)
		}
	}
}

package proxy

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/authn"
)

func TestOnlyANewTokenWaitsForTheReloadThatBringsItsAgent(t *testing.T) {
	const never, soon = time.Hour, 400 * time.Millisecond
	for _, row := range []struct {
		name                  string
		age, reloadIn, waited time.Duration
		found                 bool
	}{
		{"the reload comes", 0, soon, soon, true},
		{"no reload comes", soon, never, reloadTime - soon, false},
		{"an older token", reloadTime, soon, 0, false},
		{"a token from a clock that is ahead", -time.Minute, never, reloadTime, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var g Gateway
				g.setup.Store(&setup{replaced: make(chan struct{})})
				defer time.AfterFunc(row.reloadIn, func() {
					g.putInForce(&setup{agents: map[string]*agent{"editor": {}}})
				}).Stop()

				start := time.Now()
				token := &authn.Token{Agent: "editor", IssuedAt: start.Add(-row.age)}
				x := &exchange{credential: func(context.Context) (*authn.Token, error) { return token, nil }}
				_, current, err := g.checkToken(t.Context(), x)
				if found := current.agents["editor"] != nil; err != nil || found != row.found || time.Since(start) != row.waited {
					t.Errorf("found: %t, after %v, %v; want %t, after %v", found, time.Since(start), err, row.found, row.waited)
				}
			})
		})
	}
}

package pipeline

import (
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
				var p Pipeline
				p.setup.Store(&Setup{replaced: make(chan struct{})})
				defer time.AfterFunc(row.reloadIn, func() {
					p.putInForce(&Setup{agents: map[string]*agent{"editor": {}}})
				}).Stop()

				start := time.Now()
				token := &authn.Token{Agent: "editor", IssuedAt: start.Add(-row.age)}
				caller, err := p.checkToken(t.Context(), func() (*authn.Token, error) { return token, nil }, nil)
				if found := caller.agent != nil; err != nil || found != row.found || time.Since(start) != row.waited {
					t.Errorf("found: %t, after %v, %v; want %t, after %v", found, time.Since(start), err, row.found, row.waited)
				}
			})
		})
	}
}

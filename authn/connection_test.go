package authn_test

import (
	"testing"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

const accessLife = 30 * time.Minute

func (p process) connect(t *testing.T, resource string) authn.Token {
	t.Helper()
	token, err := p.Connect(t.Context(), "writer", store.Connection{Site: "blog", PersonID: 7, Login: "ed", Resource: resource}, time.Minute)
	testkit.Must(t, err)
	return token
}

func (p process) renew(t *testing.T, token authn.Token) string {
	t.Helper()
	signed, err := p.Renew(t.Context(), authn.Renewal{
		ID: token.ID, Resource: token.Connection.Resource, Life: accessLife, Idle: 24 * time.Hour,
		Change: func(*store.Connection, time.Time) error { return nil },
	})
	testkit.Must(t, err)
	return signed
}

func TestAConnectionOutlivesItsAccessTokens(t *testing.T) {
	in := newInstallation(t)
	p := in.open(t)
	token := p.connect(t, "/mcp")
	revision, _ := p.store.TokenRevision(t.Context())
	first := p.renew(t, token)
	p.expect(t, first, nil)

	in.advance(accessLife)
	p.expect(t, first, authn.ErrExpired)
	_, err := p.Recheck(t.Context(), token.ID) // as for a call that was held
	testkit.Must(t, err)
	second := p.renew(t, token)
	p = in.open(t)
	p.expect(t, first, authn.ErrExpired)
	p.expect(t, second, nil)
	reads := p.store.reads.Load()
	p.expect(t, second, nil)
	testkit.Equal(t, "reads of the store for a known token", p.store.reads.Load(), reads)
	after, _ := p.store.TokenRevision(t.Context())
	testkit.Equal(t, "the revision, which has every replica read all tokens", after, revision)
}

func TestAnAccessTokenGetsNoMoreThanItsConnection(t *testing.T) {
	in := newInstallation(t)
	p := in.open(t)
	token := p.connect(t, "/mcp")
	genuine := p.renew(t, token)
	p.expect(t, forge(t, in, genuine, func(*forgery) {}), nil)
	for _, change := range []func(*forgery){
		func(f *forgery) { delete(f.claims, "res") },
		func(f *forgery) { f.claims["ver"] = 1 },
		func(f *forgery) { f.claims["sub"] = "other" },
	} {
		p.expect(t, forge(t, in, genuine, change), authn.ErrInvalid)
	}

	// A retired key signs nothing that outlasts the tokens which it really signed.
	lasting := forge(t, in, genuine, func(f *forgery) { f.claims["exp"] = in.now().Add(time.Hour).Unix() })
	in.keys = append(in.keys, newKey(t, "k2"))
	p.renew(t, token)
	in.open(t).expect(t, genuine, nil)
	in.advance(accessLife)
	in.open(t).expect(t, lasting, authn.ErrExpired)
}

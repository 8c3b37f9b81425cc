package issuer

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"log/slog"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
)

// These tests make the tokens and faults that a sound provider will not. The proxy's run a real one.

type fields = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type signer struct {
	id      string
	method  jwt.SigningMethod
	private crypto.Signer
}

func newSigner(id string) signer {
	_, private, _ := ed25519.GenerateKey(nil)
	return signer{id, jwt.SigningMethodEdDSA, private}
}

func (s signer) jwk(changes fields) jsontext.Value {
	key := must(jwkset.NewJWKFromKey(s.private.Public(), jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: s.id}}))
	var published fields
	must(0, json.Unmarshal(must(json.Marshal(key.Marshal())), &published))
	return must(json.Marshal(changed(published, changes), json.Deterministic(true)))
}

// changed deletes what changes sets to nil.
func changed(base, changes fields) fields {
	maps.Copy(base, changes)
	maps.DeleteFunc(base, func(_ string, value any) bool { return value == nil })
	return base
}

// sign makes a good token of the issuer "a", but for the changes.
func (s signer) sign(claims, header fields) string {
	now := time.Now().Unix()
	token := jwt.NewWithClaims(s.method, jwt.MapClaims(changed(fields{"iss": "a", "aud": "gateway", "sub": "job", "iat": now, "exp": now + 86400}, claims)))
	token.Header["kid"] = s.id
	changed(token.Header, header)
	return must(token.SignedString(s.private))
}

// ownTokens knows one token, "own", and counts what it is asked.
type ownTokens struct{ asked func() }

func (o ownTokens) Verify(_ context.Context, signed string) (*authn.Token, error) {
	if o.asked(); signed != "own" {
		return nil, authn.ErrInvalid
	}
	return &authn.Token{}, nil
}

func (ownTokens) CheckOutside(context.Context, *authn.Token) error { return nil }

// bench is a verifier whose fetches stay in memory.
type bench struct {
	*Verifier
	mu        sync.Mutex
	published map[string][]signer // by iss
	delay     time.Duration
	failure   error
	fetches   int
	uncached  int
}

func settings(name string) *config.Issuer {
	return &config.Issuer{
		Name: name, Issuer: name, Audience: []string{"gateway"}, ScopePrefix: "wp:", KeyRefresh: 5 * time.Minute, KeyMaxAge: time.Hour,
		Agents: []config.IssuerRule{{Agent: "writer", Claims: map[string]string{"sub": "job"}}},
	}
}

func newBench(t testing.TB, published map[string][]signer) *bench {
	b := &bench{published: published}
	own := ownTokens{func() { b.locked(func() { b.uncached++ }) }}
	b.Verifier = New(Options{Own: own, Log: slog.New(slog.DiscardHandler), OnFetch: func(string, bool) {}})
	b.fetch = b.answer
	issuers := map[string]*config.Issuer{}
	for name := range published {
		issuers[name] = settings(name)
	}
	b.Configure(issuers)
	t.Cleanup(b.Close)
	return b
}

func (b *bench) locked(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}

func (b *bench) answer(ctx context.Context, from source) (_ []key, err error) {
	var set []jsontext.Value
	var delay time.Duration
	b.locked(func() {
		b.fetches, delay, err = b.fetches+1, b.delay, b.failure
		for _, s := range b.published[from.issuer] {
			set = append(set, s.jwk(nil))
		}
	})
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	if err != nil {
		return nil, err
	}
	return signingKeys(set)
}

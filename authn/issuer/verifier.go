// Package issuer accepts the tokens of outside issuers beside the gateway's own.
//
// A token is checked only against the keys of the issuer that it names, and
// those come only from where the configuration says. It names no agent: a rule
// does, and its scopes can only narrow. The cache remembers a signature and a
// rule; expiry, revocation, the configuration and whether the key is still published
// are checked on every call. An issuer that is down delays none but its own tokens. No error
// quotes a token.
package issuer

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
)

const (
	cacheBytes    = 8 << 20
	cacheCounters = 32 << 10
)

// ErrNoKeys means that a token could not be checked, through its issuer's fault.
var ErrNoKeys = errors.New("the keys of the token's issuer cannot be fetched at the moment")

// Refusal says why an outside token is not accepted. Its text is safe to show to the caller.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const (
	errUnknownIssuer Refusal = "the token is not one that this gateway or a configured issuer made"
	errExpired       Refusal = "the token has expired; get a new one from its issuer"
	// ErrRevoked replaces authn.ErrRevoked for an outside token, whose holder can get a new one without the operator.
	ErrRevoked Refusal = "the token has been revoked at this gateway"
)

// Authority is the gateway's own source of tokens, which also knows what has been revoked.
type Authority interface {
	Verify(ctx context.Context, signed string) (*authn.Token, error)
	CheckOutside(ctx context.Context, token *authn.Token) error
}

// Options is what a Verifier is made from.
type Options struct {
	Own Authority
	Log *slog.Logger
	// OnFetch is told of each attempt to fetch an issuer's keys.
	OnFetch func(issuer string, ok bool)
}

// Verifier checks every token that a caller brings. It is safe for concurrent use.
type Verifier struct {
	options     Options
	fetch       func(context.Context, source) ([]key, error)
	verified    *authn.Cache[*verifiedToken]
	configuring sync.Mutex
	providers   atomic.Pointer[map[string]*provider] // by iss
}

// provider is an issuer under one configuration. Its keys may outlive that.
type provider struct {
	*config.Issuer
	keys *keySet
}

// verifiedToken is a token that was accepted, with the settings and the key that it was checked against.
type verifiedToken struct {
	token    authn.Token
	provider *provider
	key      key
}

// New returns a Verifier that knows no outside issuer yet. Close it when done.
func New(options Options) *Verifier {
	v := &Verifier{options: options, fetch: fetchKeys, verified: authn.NewCache[*verifiedToken](cacheBytes, cacheCounters)}
	v.providers.Store(&map[string]*provider{})
	return v
}

// Configure puts the issuers in force for every token, and fetches nothing. An issuer
// whose source is unchanged keeps its keys, so that a reload during its outage does no harm.
func (v *Verifier) Configure(issuers map[string]*config.Issuer) {
	v.configuring.Lock()
	defer v.configuring.Unlock()
	old, next := *v.providers.Load(), map[string]*provider{}
	for _, settings := range issuers {
		p := &provider{Issuer: settings}
		if was := old[settings.Issuer]; was != nil && was.keys.source == sourceOf(settings) {
			p.keys = was.keys
		} else {
			p.keys = newKeySet(sourceOf(settings), v.fetch, v.options)
		}
		next[settings.Issuer] = p
	}
	v.providers.Store(&next)
	for iss, was := range old {
		if now := next[iss]; now == nil || now.keys != was.keys {
			was.keys.close()
		}
	}
}

// Prefetch starts fetching every issuer's keys, ahead of its first token. It does not wait.
func (v *Verifier) Prefetch() {
	for _, p := range *v.providers.Load() {
		p.keys.start()
	}
}

// Close stops the fetching. Call it after the last Verify has returned.
func (v *Verifier) Close() {
	v.Configure(nil)
	v.verified.Close()
}

// Verify returns a good token, or a Refusal, ErrNoKeys or one of authn's errors.
func (v *Verifier) Verify(ctx context.Context, signed string) (*authn.Token, error) {
	configured := v.providers.Load()
	providers := *configured
	if len(providers) == 0 {
		return v.options.Own.Verify(ctx, signed)
	}
	found, cached := v.verified.Get(signed)
	if !cached || !found.isCurrent(providers) {
		token, err := v.options.Own.Verify(ctx, signed)
		if !errors.Is(err, authn.ErrInvalid) {
			return token, err
		}
		found, err = authenticate(ctx, signed, providers)
		if v.providers.Load() != configured { // while the token waited for keys
			return v.Verify(ctx, signed)
		} else if err != nil {
			return nil, err
		}
		v.verified.Add(signed, found)
		v.options.Log.Info("an outside token was verified", "token_id", found.token.ID, "identity", found.token.Label, "agent", found.token.Agent)
	}
	token := found.token
	if !time.Now().Before(token.ExpiresAt) {
		return nil, errExpired
	}
	if err := v.options.Own.CheckOutside(ctx, &token); errors.Is(err, authn.ErrRevoked) {
		return nil, ErrRevoked
	} else if err != nil {
		return nil, err
	}
	token.Only = slices.Clone(token.Only) // the cache keeps its own
	return &token, nil
}

// Forged reports whether none of the keys in hand has signed a token. It fetches none, and is false while the token's issuer has none in hand.
func (v *Verifier) Forged(signed string) bool {
	t, err := parse(signed)
	if err != nil {
		return true
	}
	p := (*v.providers.Load())[t.claims.issuer()]
	if p == nil {
		return true
	}
	keys := p.keys.current.Load().keys
	return len(keys) > 0 && !slices.ContainsFunc(keys, t.signedBy)
}

// isCurrent reports whether the issuer's settings are the same, and its key is still published.
func (t *verifiedToken) isCurrent(providers map[string]*provider) bool {
	return providers[t.provider.Issuer.Issuer] == t.provider && t.provider.keys.trusts(t.key)
}

// Reconsider applies today's configuration to the claims of a token that Verify once
// accepted. It looks at neither expiry, keys nor revocation. Its error is a Refusal.
func (v *Verifier) Reconsider(id, payload string) (*authn.Token, error) {
	c, err := readClaims(payload)
	if err != nil {
		return nil, err
	}
	p := (*v.providers.Load())[c.issuer()]
	if p == nil {
		return nil, Refusal("the token's issuer is no longer configured")
	}
	return c.token(p.Issuer, id)
}

// Agents lists the agents that the issuers' tokens can act as.
func Agents(issuers map[string]*config.Issuer) []string {
	var agents []string
	for _, issuer := range issuers {
		for _, rule := range issuer.Agents {
			agents = append(agents, rule.Agent)
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents)
}

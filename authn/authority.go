// Package authn issues, verifies and revokes the tokens that agents carry.
//
// A token is good only while all of these hold: this installation signed it,
// it has not expired, and the store knows it and has not revoked it. The cache
// remembers a signature, never the rest. When the store has not answered
// lately, no token is good. No error quotes a token.
package authn

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/internal/state/mirror"
	"wp-agent-gateway/internal/state/store"

	"github.com/golang-jwt/jwt/v5"
)

const (
	cacheBytes    = 16 << 20 // room for more than 10,000 tokens
	cacheCounters = 128 << 10
)

// Verify and Recheck return only these errors. Their text is safe to show to an agent.
var (
	ErrInvalid     = errors.New("the token is not one that this gateway issued")
	ErrExpired     = errors.New("the token has expired")
	ErrRevoked     = errors.New("the token has been revoked")
	ErrUnavailable = errors.New("the gateway cannot check tokens at the moment")
)

// Store is what an Authority uses of [store.Store].
type Store interface {
	AddToken(ctx context.Context, token store.Token) error
	Token(ctx context.Context, id string) (store.Token, error)
	Tokens(ctx context.Context) ([]store.Token, error)
	RevokeToken(ctx context.Context, id string, at time.Time) (store.Token, error)
	RenewConnection(ctx context.Context, id string, change func(*store.Token) error) (store.Token, error)
	TokenRevision(ctx context.Context) (string, error)
	Revocations(ctx context.Context, now time.Time) (map[string]bool, error)
	OutsideRevocations(ctx context.Context) (store.OutsideRevocations, error)
}

// Options is what an Authority is made from.
type Options struct {
	// Issuer identifies the installation.
	Issuer string
	Keys   KeySource
	Store  Store
	// Now defaults to time.Now.
	Now func() time.Time
}

// Authority issues and checks one installation's tokens. It is safe for concurrent use.
type Authority struct {
	issuer   string
	keys     KeySource
	store    Store
	now      func() time.Time
	parser   *jwt.Parser
	verified *Cache[Token]
	mirror   *mirror.Mirror[mirrored]
}

// New returns an Authority whose view of revocations is current. Run Watch to keep it so.
func New(ctx context.Context, opts Options) (*Authority, error) {
	// An empty issuer would turn golang-jwt's check of it off.
	if opts.Issuer == "" || opts.Keys == nil || opts.Store == nil {
		return nil, errors.New("a token authority needs an issuer, a signing key and a store")
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	a := &Authority{issuer: opts.Issuer, keys: opts.Keys, store: opts.Store, now: opts.Now, parser: newParser(opts.Issuer, opts.Now)}
	a.mirror = mirror.New(opts.Now, a.readMirrored)
	err := a.mirror.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	a.verified = NewCache[Token](cacheBytes, cacheCounters)
	return a, nil
}

// Issuer is the iss of the installation's tokens.
func (a *Authority) Issuer() string { return a.issuer }

// Close frees the cache. Call it after the last Verify has returned.
func (a *Authority) Close() { a.verified.Close() }

// List returns every token, expired and revoked ones included, oldest first.
func (a *Authority) List(ctx context.Context) (tokens []Token, err error) {
	rows, err := a.store.Tokens(ctx)
	for _, row := range rows {
		tokens = append(tokens, FromRow(row))
	}
	return tokens, err
}

// timestamp is the present at the precision that records keep.
func (a *Authority) timestamp() time.Time { return a.now().UTC().Truncate(time.Millisecond) }

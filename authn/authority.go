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

	"github.com/golang-jwt/jwt/v5"
)

const (
	cacheBytes    = 16 << 20 // room for more than 10,000 tokens
	cacheCounters = 128 << 10
)

// Verify returns only these errors. Their text is safe to show to an agent.
var (
	ErrInvalid     = errors.New("the token is not one that this gateway issued")
	ErrExpired     = errors.New("the token has expired")
	ErrRevoked     = errors.New("the token has been revoked")
	ErrUnavailable = errors.New("the gateway cannot check tokens at the moment")
)

// ErrUnknownToken means that no token has the given id.
var ErrUnknownToken = errors.New("no token has that id")

// ErrKeyRetired means that a token was signed with a key that no longer signs.
var ErrKeyRetired = errors.New("the signing key has just been replaced")

// Store keeps the records of tokens for every process of an installation.
type Store interface {
	// AddToken returns ErrKeyRetired if another key than the token's signs by now.
	AddToken(ctx context.Context, token Token) error
	// Token returns ErrUnknownToken when there is no such token.
	Token(ctx context.Context, id string) (Token, error)
	// Tokens returns every token, oldest first.
	Tokens(ctx context.Context) ([]Token, error)
	// RevokeToken keeps the time of an earlier revocation. It returns ErrUnknownToken when there is no such token.
	RevokeToken(ctx context.Context, id string, at time.Time) (Token, error)
	// TokenRevision returns a value that is new after each issue, each revocation and each change of keys.
	TokenRevision(ctx context.Context) (string, error)
	// Revocations says, for the id of every token that expires after now, whether it is revoked.
	Revocations(ctx context.Context, now time.Time) (map[string]bool, error)
	OutsideRevocations(ctx context.Context) (OutsideRevocations, error)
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
	issuer      string
	keys        KeySource
	store       Store
	now         func() time.Time
	parser      *jwt.Parser
	verified    *Cache[Token]
	revocations *revocations
}

// New returns an Authority whose view of revocations is current. Run Watch to keep it so.
func New(ctx context.Context, opts Options) (*Authority, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	revocations := newRevocations(opts.Store, opts.Keys, opts.Now)
	if err := revocations.refresh(ctx); err != nil {
		return nil, err
	}
	verified, err := NewCache[Token](cacheBytes, cacheCounters)
	if err != nil {
		return nil, err
	}
	return &Authority{
		issuer:      opts.Issuer,
		keys:        opts.Keys,
		store:       opts.Store,
		now:         opts.Now,
		parser:      newParser(opts.Issuer, opts.Now),
		verified:    verified,
		revocations: revocations,
	}, nil
}

func (o Options) validate() error {
	// An empty issuer would turn golang-jwt's check of it off.
	if o.Issuer == "" || o.Keys == nil || o.Store == nil {
		return errors.New("a token authority needs an issuer, a signing key and a store")
	}
	return nil
}

// Issuer is the iss of the installation's tokens.
func (a *Authority) Issuer() string { return a.issuer }

// Close frees the cache. Call it after the last Verify has returned.
func (a *Authority) Close() { a.verified.Close() }

// List returns every token, expired and revoked ones included, oldest first.
func (a *Authority) List(ctx context.Context) ([]Token, error) { return a.store.Tokens(ctx) }

// Revoke ends a token: at once for this Authority, and within a second for any
// other that runs Watch. Revoking a token again changes nothing.
func (a *Authority) Revoke(ctx context.Context, id string) (Token, error) {
	defer a.revocations.forget()
	return a.store.RevokeToken(ctx, id, a.timestamp())
}

// timestamp is the present at the precision that records keep.
func (a *Authority) timestamp() time.Time { return a.now().UTC().Truncate(time.Millisecond) }

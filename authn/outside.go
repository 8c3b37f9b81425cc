package authn

import (
	"context"
	"time"
)

// OutsideRevocations is what has been revoked of the tokens that other issuers made.
// The store has no record of the good ones, which may be many and short-lived.
type OutsideRevocations struct {
	IDs map[string]bool
	// Agents holds the time until which an agent's tokens are revoked, or the zero time.
	Agents map[string]time.Time
}

// Covers reports whether the token is revoked. One with no IssuedAt counts as older than any revocation.
func (r OutsideRevocations) Covers(token *Token) bool {
	until := r.Agents[token.Agent]
	return r.IDs[token.ID] || !until.IsZero() && !token.IssuedAt.After(until)
}

// CheckOutside returns ErrRevoked, ErrUnavailable or nil for a token of another issuer, which the caller has verified.
func (a *Authority) CheckOutside(ctx context.Context, token *Token) error {
	view := a.revocations.current.Load()
	if view.isStale(a.now()) {
		return ErrUnavailable
	}
	revoked := view.outside
	if view.revoked == nil { // forgotten
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		var err error
		if revoked, err = a.store.OutsideRevocations(ctx); err != nil {
			return ErrUnavailable
		}
	}
	if revoked.Covers(token) {
		return ErrRevoked
	}
	return nil
}

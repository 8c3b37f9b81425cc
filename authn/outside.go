package authn

import (
	"context"

	"wp-agent-gateway/internal/state/mirror"
	"wp-agent-gateway/internal/state/store"
)

// OutsideRevocations is what has been revoked of the tokens that other issuers made.
// The store has no record of the good ones, which may be many and short-lived.
type OutsideRevocations store.OutsideRevocations

// Covers reports whether the token is revoked. One with no IssuedAt counts as older than any revocation.
func (r OutsideRevocations) Covers(token *Token) bool {
	until := r.Agents[token.Agent]
	return r.IDs[token.ID] || !until.IsZero() && !token.IssuedAt.After(until)
}

// OutsideRevocations asks the store, so it never lags behind a revocation.
func (a *Authority) OutsideRevocations(ctx context.Context) (OutsideRevocations, error) {
	revoked, err := a.store.OutsideRevocations(ctx)
	return OutsideRevocations(revoked), err
}

// CheckOutside returns ErrRevoked, ErrUnavailable or nil for a token of another issuer, which the caller has verified.
func (a *Authority) CheckOutside(ctx context.Context, token *Token) error {
	view, fresh := a.mirror.View()
	if !fresh {
		return ErrUnavailable
	}
	revoked := view.Value.outside
	if view.Value.revoked == nil {
		ctx, cancel := context.WithTimeout(ctx, mirror.Timeout)
		defer cancel()
		var err error
		if revoked, err = a.OutsideRevocations(ctx); err != nil {
			return ErrUnavailable
		}
	}
	if revoked.Covers(token) {
		return ErrRevoked
	}
	return nil
}

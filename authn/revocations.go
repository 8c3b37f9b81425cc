package authn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"wp-agent-gateway/internal/state/mirror"
	"wp-agent-gateway/internal/state/store"
)

var errNoRefresh = errors.New("no refresh has finished since")

// mirrored is what an Authority keeps of the store in memory, so that a check needs no query.
type mirrored struct {
	revision string
	// revoked has an entry for every unexpired token. The store is asked about an id that is absent.
	// Revoke sets it to nil, which sends every check to the store until the next refresh.
	revoked map[string]bool
	outside OutsideRevocations
	keys    []Key
}

// readMirrored takes the revision before the rest, so that a change between the two is seen next time.
func (a *Authority) readMirrored(ctx context.Context, last mirrored) (next mirrored, err error) {
	if next.revision, err = a.store.TokenRevision(ctx); err != nil {
		return mirrored{}, err
	}
	if last.revoked != nil && next.revision == last.revision {
		return last, nil
	}
	if next.revoked, err = a.store.Revocations(ctx, a.now()); err != nil {
		return mirrored{}, err
	}
	if next.outside, err = a.OutsideRevocations(ctx); err != nil {
		return mirrored{}, err
	}
	next.keys, err = a.keys.read(ctx)
	return next, err
}

// Watch keeps the keys and the revocations current until ctx ends. Without it,
// Verify returns ErrUnavailable from five seconds after New.
func (a *Authority) Watch(ctx context.Context) { a.mirror.Watch(ctx) }

// Err is nil while tokens can be checked. Otherwise it wraps ErrUnavailable
// and names the cause, which is for the operator and not for agents.
func (a *Authority) Err() error {
	view, fresh := a.mirror.View()
	if fresh {
		return nil
	}
	return fmt.Errorf("%w: revocations were last read %s ago: %w",
		ErrUnavailable, a.now().Sub(view.ReadAt).Round(time.Second), cmp.Or(view.Failure, errNoRefresh))
}

// Revoke ends a token: at once for this Authority, and within a second for any
// other that runs Watch. Revoking a token again changes nothing.
func (a *Authority) Revoke(ctx context.Context, id string) (Token, error) {
	defer a.mirror.Edit(func(m *mirrored) { m.revoked = nil })
	row, err := a.store.RevokeToken(ctx, id, a.timestamp())
	return FromRow(row), err
}

// checkNotRevoked returns nil only if the store knows the token and has not revoked it.
func (a *Authority) checkNotRevoked(ctx context.Context, token *Token) error {
	view, fresh := a.mirror.View()
	if !fresh {
		return ErrUnavailable
	}
	// A connection outlives the drop of a key that it has moved on from, but what that key signed does not.
	if token.Connection != nil && view.Value.key(token.KeyID) == nil {
		return ErrRevoked
	}
	revoked, known := view.Value.revoked[token.ID]
	if !known {
		record, err := a.findRecordPromptly(ctx, token.ID)
		if err != nil {
			return err
		}
		revoked = !record.RevokedAt.IsZero()
	}
	if revoked {
		return ErrRevoked
	}
	return nil
}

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

package authn

import (
	"context"
	"errors"
	"slices"
)

// Verify returns the record of a good token, or one of ErrInvalid, ErrExpired,
// ErrRevoked and ErrUnavailable. It asks the store nothing about a token that
// it has lately accepted, or about one with a bad signature. A token that
// names an unknown key waits for the next look at the keys.
func (a *Authority) Verify(ctx context.Context, signed string) (*Token, error) {
	if len(signed) > maxTokenBytes {
		return nil, ErrInvalid
	}
	token, cached := a.verified.Get(signed)
	if !cached {
		var err error
		if token, err = a.authenticate(ctx, signed); err != nil {
			return nil, err
		}
		a.verified.Add(signed, token)
	}
	if !a.now().Before(token.ExpiresAt) {
		return nil, ErrExpired
	}
	if err := a.revocations.check(ctx, token.ID); err != nil {
		return nil, err
	}
	token.Only = slices.Clone(token.Only) // the cache keeps its own
	return &token, nil
}

// authenticate checks the signature and the claims, and finds the token's record.
func (a *Authority) authenticate(ctx context.Context, signed string) (Token, error) {
	parsed, err := a.parse(ctx, signed)
	if err != nil {
		return Token{}, err
	}
	if a.revocations.current.Load().revoked[parsed.ID] {
		return Token{}, ErrRevoked
	}
	record, err := findRecord(ctx, a.store, parsed.ID)
	if err != nil {
		return Token{}, err
	}
	if !parsed.agreeWith(record) {
		return Token{}, ErrInvalid
	}
	if !record.RevokedAt.IsZero() {
		return Token{}, ErrRevoked
	}
	return record, nil
}

// findRecord turns the store's errors into ones that an agent may see.
func findRecord(ctx context.Context, store Store, id string) (Token, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	record, err := store.Token(ctx, id)
	switch {
	case errors.Is(err, ErrUnknownToken):
		return Token{}, ErrInvalid
	case err != nil:
		return Token{}, ErrUnavailable
	}
	return record, nil
}

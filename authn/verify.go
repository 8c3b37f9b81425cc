package authn

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/internal/state/mirror"
	"wp-agent-gateway/internal/state/store"
)

// FromHeader returns the token that a request carries: as a Bearer token, or
// as the password of Basic with any user name. Several Authorization headers
// are ambiguous, and so carry none.
func FromHeader(h http.Header) (token string, ok bool) {
	values := h.Values("Authorization")
	if len(values) != 1 {
		return "", false
	}
	scheme, credentials, _ := strings.Cut(values[0], " ")
	credentials = strings.TrimSpace(credentials)
	switch {
	case strings.EqualFold(scheme, "Bearer"):
		token = credentials
	case strings.EqualFold(scheme, "Basic"):
		request := http.Request{Header: http.Header{"Authorization": {"Basic " + credentials}}}
		_, password, _ := request.BasicAuth()
		// A token read from a file often keeps the file's last line break.
		token = strings.TrimSpace(password)
	}
	return token, token != ""
}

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
	if err := a.checkNotRevoked(ctx, &token); err != nil {
		return nil, err
	}
	token.Only = slices.Clone(token.Only) // the cache keeps its own
	return &token, nil
}

// Recheck is Verify for a token that was verified earlier and is now known only by its id, such as that of a held call.
// It asks the store, so it never lags behind a revocation.
func (a *Authority) Recheck(ctx context.Context, id string) (*Token, error) {
	row, err := a.findRecord(ctx, id)
	if err != nil {
		return nil, err
	}
	token := FromRow(row)
	if err := checkLive(token, a.now()); err != nil {
		return nil, err
	}
	return &token, nil
}

func checkLive(token Token, now time.Time) error {
	switch {
	case !token.RevokedAt.IsZero():
		return ErrRevoked
	case !now.Before(token.ExpiresAt):
		return ErrExpired
	}
	return nil
}

// authenticate checks the signature and the claims, and finds the token's record.
func (a *Authority) authenticate(ctx context.Context, signed string) (Token, error) {
	parsed, err := a.parse(ctx, signed)
	if err != nil {
		return Token{}, err
	}
	if view, _ := a.mirror.View(); view.Value.revoked[parsed.ID] {
		return Token{}, ErrRevoked
	}
	row, err := a.findRecordPromptly(ctx, parsed.ID)
	if err != nil {
		return Token{}, err
	}
	record, ok := parsed.tokenFrom(row)
	if !ok {
		return Token{}, ErrInvalid
	}
	if !record.RevokedAt.IsZero() {
		return Token{}, ErrRevoked
	}
	return record, nil
}

// findRecordPromptly is findRecord for a request that is waiting.
func (a *Authority) findRecordPromptly(ctx context.Context, id string) (store.Token, error) {
	ctx, cancel := context.WithTimeout(ctx, mirror.Timeout)
	defer cancel()
	return a.findRecord(ctx, id)
}

// findRecord turns the store's errors into ones that an agent may see.
func (a *Authority) findRecord(ctx context.Context, id string) (store.Token, error) {
	row, err := a.store.Token(ctx, id)
	switch {
	case errors.Is(err, store.ErrUnknownToken):
		return row, ErrInvalid
	case err != nil:
		return row, ErrUnavailable
	}
	return row, nil
}

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// Result is the reply to a write, kept for a repeat of it.
type Result struct {
	ID          string
	Fingerprint string
	Sealed      []byte
	ExpiresAt   time.Time
}

// Result returns the unexpired result with that id, or nil.
func (s *Store) Result(ctx context.Context, id string, now time.Time) (*Result, error) {
	result := &Result{ID: id}
	const row = `results WHERE id = $1 AND expires_at > $2`
	err := s.takeRoom(ctx, `sealed`, row, id, now.UnixMilli())
	if err == nil {
		err = s.db.QueryRowContext(ctx, `SELECT fingerprint, sealed, expires_at FROM `+row, id, now.UnixMilli()).
			Scan(&result.Fingerprint, &result.Sealed, millis{&result.ExpiresAt})
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read an earlier result: %w", err)
	}
	return result, nil
}

const putResult = `INSERT INTO results (id, fingerprint, sealed, expires_at) VALUES ($1, $2, $3, $4)
	ON CONFLICT (id) DO UPDATE SET fingerprint = $2, sealed = $3, expires_at = $4`

// PutResult adds or replaces a result.
func (s *Store) PutResult(ctx context.Context, result Result) error {
	return s.run(ctx, putResult, result.ID, result.Fingerprint, result.Sealed, result.ExpiresAt.UnixMilli())
}

// ClaimResult adds a result, and reports false if an unexpired one has its id.
func (s *Store) ClaimResult(ctx context.Context, result Result, now time.Time) (bool, error) {
	return s.exec(ctx, putResult+` WHERE results.expires_at <= $5`,
		result.ID, result.Fingerprint, result.Sealed, result.ExpiresAt.UnixMilli(), now.UnixMilli())
}

// DeleteResult forgets a result, unless another has taken its place.
func (s *Store) DeleteResult(ctx context.Context, result Result) error {
	return s.run(ctx, `DELETE FROM results WHERE id = $1 AND sealed = $2`, result.ID, result.Sealed)
}

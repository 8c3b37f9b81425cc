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
	var expiresAt int64
	err := s.db.QueryRowContext(ctx, `SELECT fingerprint, sealed, expires_at FROM results WHERE id = $1 AND expires_at > $2`, id, now.UnixMilli()).
		Scan(&result.Fingerprint, &result.Sealed, &expiresAt)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read an earlier result: %w", err)
	}
	result.ExpiresAt = fromMillis(expiresAt)
	return result, nil
}

// PutResult adds or replaces a result.
func (s *Store) PutResult(ctx context.Context, result Result) error {
	_, err := s.exec(ctx, `INSERT INTO results (id, fingerprint, sealed, expires_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET fingerprint = $2, sealed = $3, expires_at = $4`,
		result.ID, result.Fingerprint, result.Sealed, result.ExpiresAt.UnixMilli())
	return err
}

// DeleteResult forgets a result.
func (s *Store) DeleteResult(ctx context.Context, id string) error {
	_, err := s.exec(ctx, `DELETE FROM results WHERE id = $1`, id)
	return err
}

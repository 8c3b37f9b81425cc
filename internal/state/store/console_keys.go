package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// ConsoleKey is a sign-in link or a session, known only by the hash of its secret.
type ConsoleKey struct {
	Hash, Kind, Operator string
	ExpiresAt            time.Time
}

// AddConsoleKey stores a key, and removes those that have expired.
func (s *Store) AddConsoleKey(ctx context.Context, key ConsoleKey, now time.Time) error {
	if _, err := s.exec(ctx, `DELETE FROM console_keys WHERE expires_at <= $1`, now.UnixMilli()); err != nil {
		return err
	}
	_, err := s.exec(ctx, `INSERT INTO console_keys (hash, kind, operator, expires_at) VALUES ($1, $2, $3, $4)`,
		key.Hash, key.Kind, key.Operator, key.ExpiresAt.UnixMilli())
	return err
}

// ConsoleOperator returns whose key that is, or "" if it is unknown, of another kind or expired.
func (s *Store) ConsoleOperator(ctx context.Context, hash, kind string, now time.Time) (operator string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT operator FROM console_keys WHERE hash = $1 AND kind = $2 AND expires_at > $3`,
		hash, kind, now.UnixMilli()).Scan(&operator)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return "", fmt.Errorf("read from the database: %w", err)
	}
	return operator, nil
}

// DeleteConsoleKey reports true to just one caller.
func (s *Store) DeleteConsoleKey(ctx context.Context, hash string) (bool, error) {
	return s.exec(ctx, `DELETE FROM console_keys WHERE hash = $1`, hash)
}

// DeleteConsoleKeys ends every session and every link.
func (s *Store) DeleteConsoleKeys(ctx context.Context) error {
	_, err := s.exec(ctx, `DELETE FROM console_keys`)
	return err
}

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
	if err := s.run(ctx, `DELETE FROM console_keys WHERE expires_at <= $1`, now.UnixMilli()); err != nil {
		return err
	}
	return s.run(ctx, `INSERT INTO console_keys (hash, kind, operator, expires_at) VALUES ($1, $2, $3, $4)`,
		key.Hash, key.Kind, key.Operator, key.ExpiresAt.UnixMilli())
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

// ReplaceConsoleKey gives a key's operator another in its place, and reports true to just one caller.
func (s *Store) ReplaceConsoleKey(ctx context.Context, hash string, with ConsoleKey) (bool, error) {
	return s.exec(ctx, `UPDATE console_keys SET hash = $2, kind = $3, expires_at = $4 WHERE hash = $1`, hash, with.Hash, with.Kind, with.ExpiresAt.UnixMilli())
}

// DeleteConsoleKeys ends every link, and every session of an operator or a person.
func (s *Store) DeleteConsoleKeys(ctx context.Context) error {
	return errors.Join(s.run(ctx, `DELETE FROM console_keys`), s.run(ctx, `DELETE FROM person_sessions`))
}

// ConsoleUndo is an undo that was begun in the console. Done counts the steps of its present stage.
type ConsoleUndo struct {
	ID, Stage          string
	Done               int
	AliveAt, ExpiresAt time.Time
	Sealed             []byte
}

// AddConsoleUndo stores an undo, and removes those that have expired.
func (s *Store) AddConsoleUndo(ctx context.Context, u ConsoleUndo) error {
	if err := s.run(ctx, `DELETE FROM console_undos WHERE expires_at <= $1`, u.AliveAt.UnixMilli()); err != nil {
		return err
	}
	return s.run(ctx, `INSERT INTO console_undos (id, stage, done, alive_at, expires_at, sealed) VALUES ($1, $2, 0, $3, $4, $5)`,
		u.ID, u.Stage, u.AliveAt.UnixMilli(), u.ExpiresAt.UnixMilli(), u.Sealed)
}

// MoveConsoleUndo replaces an undo if it is at the stage from, and reports whether it was.
func (s *Store) MoveConsoleUndo(ctx context.Context, from string, u ConsoleUndo) (bool, error) {
	return s.exec(ctx, `UPDATE console_undos SET stage = $3, done = 0, alive_at = $4, expires_at = $5, sealed = $6 WHERE id = $1 AND stage = $2`,
		u.ID, from, u.Stage, u.AliveAt.UnixMilli(), u.ExpiresAt.UnixMilli(), u.Sealed)
}

// RenewConsoleUndo says that an undo is still at work, and how far it has come.
func (s *Store) RenewConsoleUndo(ctx context.Context, id string, done int, now time.Time) error {
	return s.run(ctx, `UPDATE console_undos SET done = $2, alive_at = $3 WHERE id = $1`, id, done, now.UnixMilli())
}

// ConsoleUndo returns the unexpired undo with that id, or nil.
func (s *Store) ConsoleUndo(ctx context.Context, id string, now time.Time) (*ConsoleUndo, error) {
	all, err := collect(ctx, s.db, func(u *ConsoleUndo) []any {
		return []any{&u.ID, &u.Stage, &u.Done, millis{&u.AliveAt}, &u.Sealed}
	}, `SELECT id, stage, done, alive_at, sealed FROM console_undos WHERE id = $1 AND expires_at > $2`, id, now.UnixMilli())
	return first(all, err)
}

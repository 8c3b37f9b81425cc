package store

import (
	"context"
	"time"
)

// ConsoleUndo is an undo that was begun in the console. Done counts the steps of its present stage.
type ConsoleUndo struct {
	ID, Stage          string
	Done               int
	AliveAt, ExpiresAt time.Time
	Sealed             []byte
}

// AddConsoleUndo stores an undo, and removes those that have expired.
func (s *Store) AddConsoleUndo(ctx context.Context, u ConsoleUndo) error {
	if _, err := s.exec(ctx, `DELETE FROM console_undos WHERE expires_at <= $1`, u.AliveAt.UnixMilli()); err != nil {
		return err
	}
	_, err := s.exec(ctx, `INSERT INTO console_undos (id, stage, done, alive_at, expires_at, sealed) VALUES ($1, $2, 0, $3, $4, $5)`,
		u.ID, u.Stage, u.AliveAt.UnixMilli(), u.ExpiresAt.UnixMilli(), u.Sealed)
	return err
}

// MoveConsoleUndo replaces an undo if it is at the stage from, and reports whether it was.
func (s *Store) MoveConsoleUndo(ctx context.Context, from string, u ConsoleUndo) (bool, error) {
	return s.exec(ctx, `UPDATE console_undos SET stage = $3, done = 0, alive_at = $4, expires_at = $5, sealed = $6 WHERE id = $1 AND stage = $2`,
		u.ID, from, u.Stage, u.AliveAt.UnixMilli(), u.ExpiresAt.UnixMilli(), u.Sealed)
}

// RenewConsoleUndo says that an undo is still at work, and how far it has come.
func (s *Store) RenewConsoleUndo(ctx context.Context, id string, done int, now time.Time) error {
	_, err := s.exec(ctx, `UPDATE console_undos SET done = $2, alive_at = $3 WHERE id = $1`, id, done, now.UnixMilli())
	return err
}

// ConsoleUndo returns the unexpired undo with that id, or nil.
func (s *Store) ConsoleUndo(ctx context.Context, id string, now time.Time) (*ConsoleUndo, error) {
	all, err := collect(ctx, s.db, func(u *ConsoleUndo) []any {
		return []any{&u.ID, &u.Stage, &u.Done, millis{&u.AliveAt}, &u.Sealed}
	}, `SELECT id, stage, done, alive_at, sealed FROM console_undos WHERE id = $1 AND expires_at > $2`, id, now.UnixMilli())
	return first(all, err)
}

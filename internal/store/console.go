package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

const consoleSchema = `
	CREATE TABLE console_keys (
		hash       TEXT PRIMARY KEY,
		kind       TEXT NOT NULL, -- 'link' or 'session'
		operator   TEXT NOT NULL,
		expires_at BIGINT NOT NULL
	);
	CREATE TABLE console_undos (
		id         TEXT PRIMARY KEY,
		stage      TEXT NOT NULL,
		done       INTEGER NOT NULL,
		alive_at   BIGINT NOT NULL,
		expires_at BIGINT NOT NULL,
		sealed     BYTEA NOT NULL
	);
	CREATE TABLE tallies (
		width      BIGINT NOT NULL,
		starts_at  BIGINT NOT NULL,
		agent      TEXT NOT NULL,
		decision   TEXT NOT NULL,
		calls      BIGINT NOT NULL,
		expires_at BIGINT NOT NULL,
		PRIMARY KEY (width, starts_at, agent, decision)
	);
	CREATE INDEX tallies_by_expiry ON tallies (expires_at);
	CREATE TABLE tallied_files (
		name  TEXT PRIMARY KEY,
		bytes BIGINT NOT NULL
	);`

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
	var all []ConsoleUndo
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		u := ConsoleUndo{ID: id}
		var alive int64
		err := rows.Scan(&u.Stage, &u.Done, &alive, &u.Sealed)
		u.AliveAt = fromMillis(alive)
		all = append(all, u)
		return err
	}, `SELECT stage, done, alive_at, sealed FROM console_undos WHERE id = $1 AND expires_at > $2`, id, now.UnixMilli())
	return first(all, err)
}

// Tally names a count of an agent's calls with one decision, in the Width of time from Start.
type Tally struct {
	Width           time.Duration
	Start, Expires  time.Time
	Agent, Decision string
}

// TalliedFiles returns how many bytes of each audit file the tallies cover.
func (s *Store) TalliedFiles(ctx context.Context) (map[string]int64, error) {
	files := map[string]int64{}
	return files, eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var name string
		var bytes int64
		err := rows.Scan(&name, &bytes)
		files[name] = bytes
		return err
	}, `SELECT name, bytes FROM tallied_files`)
}

// ErrTallied means that another process counted the same records first.
var ErrTallied = errors.New("the records have been counted already")

// AddTallies adds the calls that lie between two places in each audit file, all or none.
func (s *Store) AddTallies(ctx context.Context, calls map[Tally]int, from, to map[string]int64, now time.Time) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		for name, bytes := range to {
			if bytes == from[name] {
				continue
			}
			err := tx.QueryRowContext(ctx, `INSERT INTO tallied_files (name, bytes) VALUES ($1, $2)
				ON CONFLICT (name) DO UPDATE SET bytes = $2 WHERE tallied_files.bytes = $3 RETURNING bytes`, name, bytes, from[name]).Scan(&bytes)
			if errors.Is(err, sql.ErrNoRows) {
				return ErrTallied
			} else if err != nil {
				return err
			}
		}
		for t, count := range calls {
			if _, err := tx.ExecContext(ctx, `INSERT INTO tallies (width, starts_at, agent, decision, calls, expires_at) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT (width, starts_at, agent, decision) DO UPDATE SET calls = tallies.calls + $5`,
				t.Width.Milliseconds(), t.Start.UnixMilli(), t.Agent, t.Decision, count, t.Expires.UnixMilli()); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM tallies WHERE expires_at <= $1`, now.UnixMilli())
		return err
	})
}

// Tallies calls add for each count of that width from since on. agent may be "" for all.
func (s *Store) Tallies(ctx context.Context, width time.Duration, since time.Time, agent string, add func(start time.Time, decision string, calls int)) error {
	return eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var start int64
		var decision string
		var calls int
		err := rows.Scan(&start, &decision, &calls)
		if err == nil {
			add(fromMillis(start), decision, calls)
		}
		return err
	}, `SELECT starts_at, decision, calls FROM tallies WHERE width = $1 AND starts_at >= $2 AND ($3 = '' OR agent = $3)`, width.Milliseconds(), since.UnixMilli(), agent)
}

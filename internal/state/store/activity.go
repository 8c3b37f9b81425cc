package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// Activity is a copy of an audit record, for the consoles of replicas that do not have its file.
type Activity struct {
	ID, Agent, Decision string
	At, ExpiresAt       time.Time
	Sealed              []byte
}

// AddActivity stores the copies that are not stored yet.
func (s *Store) AddActivity(ctx context.Context, copies []Activity) error {
	rows := inserter{q: s.db, into: `activity (id, at_nanos, agent, decision, expires_at, sealed)`, suffix: `ON CONFLICT DO NOTHING`}
	for _, a := range copies {
		if err := rows.add(ctx, a.ID, a.At.UnixNano(), a.Agent, a.Decision, a.ExpiresAt.UnixMilli(), a.Sealed); err != nil {
			return fmt.Errorf("share activity: %w", err)
		}
	}
	return rows.flush(ctx)
}

// RecentActivity returns the ID and Sealed of the newest copies in [since, before): limit of
// them, and any others of the last one's instant. agent and decision may be "" for all.
func (s *Store) RecentActivity(ctx context.Context, agent, decision string, since, before time.Time, limit int) ([]Activity, error) {
	const matching = ` FROM activity WHERE at_nanos < $2 AND ($3 = '' OR agent = $3) AND ($4 = '' OR decision = $4) AND at_nanos >= `
	all, err := collect(ctx, s.db, func(a *Activity) []any {
		return []any{&a.ID, &a.Sealed}
	}, `SELECT id, sealed`+matching+`COALESCE((SELECT at_nanos`+matching+`$1 ORDER BY at_nanos DESC LIMIT 1 OFFSET $5), $1) ORDER BY at_nanos DESC`,
		since.UnixNano(), before.UnixNano(), agent, decision, limit-1)
	return all, failedTo("read activity", err)
}

// Tally names a count of an agent's calls to a site with one decision, in the Width of time from Start.
type Tally struct {
	Width                 time.Duration
	Start, ExpiresAt      time.Time
	Site, Agent, Decision string
}

// TalliedFiles returns how many bytes of each audit file the tallies cover.
func (s *Store) TalliedFiles(ctx context.Context) (map[string]int64, error) {
	return collectMap(ctx, s.db, func(name *string, bytes *int64) []any {
		return []any{name, bytes}
	}, `SELECT name, bytes FROM tallied_files`)
}

// ErrTallied means that another process counted the same records first.
var ErrTallied = errors.New("the records have been counted already")

// AddTallies adds the calls that lie between two places in each audit file, all or none.
func (s *Store) AddTallies(ctx context.Context, calls map[Tally]int, from, to map[string]int64) error {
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
		add, err := tx.PrepareContext(ctx, `INSERT INTO tallies (width, starts_at, agent, decision, calls, expires_at, site) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (width, starts_at, site, agent, decision) DO UPDATE SET calls = tallies.calls + $5`)
		if err != nil {
			return err
		}
		defer add.Close()
		for t, count := range calls {
			if _, err := add.ExecContext(ctx, t.Width.Milliseconds(), t.Start.UnixMilli(), t.Agent, t.Decision, count, t.ExpiresAt.UnixMilli(), t.Site); err != nil {
				return err
			}
		}
		return nil
	})
}

// Tallies calls add for each count of that width from since on. site and agent may be "" for all.
func (s *Store) Tallies(ctx context.Context, width time.Duration, since time.Time, site, agent string, add func(start time.Time, decision string, calls int)) error {
	return eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var start int64
		var decision string
		var calls int
		err := rows.Scan(&start, &decision, &calls)
		if err == nil {
			add(fromMillis(start), decision, calls)
		}
		return err
	}, `SELECT starts_at, decision, calls FROM tallies WHERE width = $1 AND starts_at >= $2 AND ($3 = '' OR site = $3) AND ($4 = '' OR agent = $4)`,
		width.Milliseconds(), since.UnixMilli(), site, agent)
}

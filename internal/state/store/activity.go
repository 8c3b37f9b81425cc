package store

import (
	"context"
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
	if err != nil {
		return nil, fmt.Errorf("read activity: %w", err)
	}
	return all, nil
}

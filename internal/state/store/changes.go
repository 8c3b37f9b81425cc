package store

import (
	"context"
	"time"
)

// Change is the row of one write that an agent made. Heading, and the snapshots beside it, are sealed.
type Change struct {
	ID, Agent, UndoneBy string
	ExpiresAt, UndoneAt time.Time
	Heading             []byte
}

// PutChange adds a change, or replaces its heading and snapshots.
func (s *Store) PutChange(ctx context.Context, c Change, snapshots []byte, d Durability) error {
	return s.runPrepared(ctx, d, `INSERT INTO changes (id, agent, expires_at, undone_at, undone_by, heading, snapshots) VALUES ($1, $2, $3, 0, '', $4, $5)
		ON CONFLICT (id) DO UPDATE SET heading = $4, snapshots = $5`, c.ID, c.Agent, c.ExpiresAt.UnixMilli(), c.Heading, snapshots)
}

// ReplaceChangeSnapshots replaces the snapshots of a change that is still there.
func (s *Store) ReplaceChangeSnapshots(ctx context.Context, id string, snapshots []byte) error {
	return s.run(ctx, `UPDATE changes SET snapshots = $2 WHERE id = $1`, id, snapshots)
}

// DeleteChange forgets a write that changed nothing.
func (s *Store) DeleteChange(ctx context.Context, id string) error {
	return s.run(ctx, `DELETE FROM changes WHERE id = $1`, id)
}

// MarkUndone notes who took a change back.
func (s *Store) MarkUndone(ctx context.Context, id, by string, at time.Time) error {
	return s.run(ctx, `UPDATE changes SET undone_at = $2, undone_by = $3 WHERE id = $1 AND undone_at = 0`, id, at.UnixMilli(), by)
}

// Changes returns unexpired changes with ids in [from, before), newest first. agent may be "" for all.
func (s *Store) Changes(ctx context.Context, agent, from, before string, now time.Time, limit int) ([]Change, error) {
	// The + keeps the planner on the index that has the order.
	query := `SELECT id, agent, undone_by, expires_at, undone_at, heading FROM changes WHERE id >= $1 AND id < $2 AND +expires_at > $3`
	args := []any{from, before, now.UnixMilli(), limit}
	if agent != "" {
		query += ` AND agent = $5`
		args = append(args, agent)
	}
	all, err := collect(ctx, s.db, func(c *Change) []any {
		return []any{&c.ID, &c.Agent, &c.UndoneBy, millis{&c.ExpiresAt}, millis{&c.UndoneAt}, &c.Heading}
	}, query+` ORDER BY id DESC LIMIT $4`, args...)
	return all, failedTo("read changes", err)
}

// ChangeSnapshots returns a change's sealed snapshots.
func (s *Store) ChangeSnapshots(ctx context.Context, id string) ([]byte, error) {
	return s.blob(ctx, `SELECT snapshots FROM changes WHERE id = $1`, id)
}

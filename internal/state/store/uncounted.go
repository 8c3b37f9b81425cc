package store

import (
	"context"
	"database/sql"
)

// UncountedWrite is a write made by a command, whose own metrics nobody scrapes.
type UncountedWrite struct {
	Site, Agent string
	Publishes   bool
}

// AddUncountedWrite leaves a write for a serving process to count.
func (s *Store) AddUncountedWrite(ctx context.Context, w UncountedWrite) error {
	var publishes int64
	if w.Publishes {
		publishes = 1
	}
	return s.run(ctx, `INSERT INTO uncounted_writes (site, agent, publishes) VALUES ($1, $2, $3)`, w.Site, w.Agent, publishes)
}

// TakeUncountedWrites gives each write to one caller only.
func (s *Store) TakeUncountedWrites(ctx context.Context) ([]UncountedWrite, error) {
	return writeFor(ctx, s, "take uncounted writes", func(tx *sql.Tx) ([]UncountedWrite, error) {
		return collect(ctx, tx, func(w *UncountedWrite) []any {
			return []any{&w.Site, &w.Agent, &w.Publishes}
		}, `DELETE FROM uncounted_writes RETURNING site, agent, publishes = 1`)
	})
}

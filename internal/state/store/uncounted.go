package store

import (
	"context"
	"database/sql"
	"fmt"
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
	_, err := s.exec(ctx, `INSERT INTO uncounted_writes (site, agent, publishes) VALUES ($1, $2, $3)`, w.Site, w.Agent, publishes)
	return err
}

// TakeUncountedWrites gives each write to one caller only.
func (s *Store) TakeUncountedWrites(ctx context.Context) (writes []UncountedWrite, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		writes, err = collect(ctx, tx, func(w *UncountedWrite) []any {
			return []any{&w.Site, &w.Agent, &w.Publishes}
		}, `DELETE FROM uncounted_writes RETURNING site, agent, publishes = 1`)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("take uncounted writes: %w", err)
	}
	return writes, nil
}

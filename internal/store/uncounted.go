package store

import (
	"context"
	"database/sql"
	"fmt"
)

const uncountedSchema = `
	CREATE TABLE uncounted_writes (
		site      TEXT NOT NULL,
		agent     TEXT NOT NULL,
		publishes BIGINT NOT NULL -- 1 or 0
	);`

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
		return eachRow(ctx, tx, func(rows *sql.Rows) error {
			var w UncountedWrite
			err := rows.Scan(&w.Site, &w.Agent, &w.Publishes)
			writes = append(writes, w)
			return err
		}, `DELETE FROM uncounted_writes RETURNING site, agent, publishes = 1`)
	})
	if err != nil {
		return nil, fmt.Errorf("take uncounted writes: %w", err)
	}
	return writes, nil
}

package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// Suspension stops an agent until it is resumed.
type Suspension struct {
	Agent, By, Reason string
	At                time.Time
}

// Suspend reports false if the agent is suspended already.
func (s *Store) Suspend(ctx context.Context, suspension Suspension) (bool, error) {
	return s.exec(ctx, `INSERT INTO suspensions (agent, suspended_by, reason, suspended_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		suspension.Agent, suspension.By, suspension.Reason, suspension.At.UnixMilli())
}

// Resume reports false if the agent was not suspended.
func (s *Store) Resume(ctx context.Context, agent string) (bool, error) {
	return s.exec(ctx, `DELETE FROM suspensions WHERE agent = $1`, agent)
}

// Suspensions returns every suspension, by agent.
func (s *Store) Suspensions(ctx context.Context) (map[string]Suspension, error) {
	all := map[string]Suspension{}
	err := eachRow(ctx, s.polls, func(rows *sql.Rows) error {
		var suspension Suspension
		err := rows.Scan(&suspension.Agent, &suspension.By, &suspension.Reason, millis{&suspension.At})
		all[suspension.Agent] = suspension
		return err
	}, `SELECT agent, suspended_by, reason, suspended_at FROM suspensions`)
	if err != nil {
		return nil, fmt.Errorf("read suspensions: %w", err)
	}
	return all, nil
}

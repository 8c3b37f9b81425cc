package store

import (
	"context"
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
	all, err := collectMap(ctx, s.polls, func(agent *string, row *Suspension) []any {
		return []any{agent, &row.Agent, &row.By, &row.Reason, millis{&row.At}}
	}, `SELECT agent, agent, suspended_by, reason, suspended_at FROM suspensions`)
	return all, failedTo("read suspensions", err)
}

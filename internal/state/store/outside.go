package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// OutsideRevocations is what has been revoked of the tokens that other issuers made.
type OutsideRevocations struct {
	IDs map[string]bool
	// Agents holds the time until which an agent's tokens are revoked, or the zero time.
	Agents map[string]time.Time
}

// AddOutsideAgents notes that outside tokens can act as the agents, so that RevokeAgentTokens covers those too.
func (s *Store) AddOutsideAgents(ctx context.Context, agents []string) error {
	for _, agent := range agents {
		if err := s.run(ctx, `INSERT INTO outside_agents (agent, revoked_until) VALUES ($1, 0) ON CONFLICT DO NOTHING`, agent); err != nil {
			return fmt.Errorf("record the agents of outside issuers: %w", err)
		}
	}
	return nil
}

// RevokeOutsideToken revokes an outside token, seen or not, keeping the time of an earlier revocation.
func (s *Store) RevokeOutsideToken(ctx context.Context, id string, at time.Time) error {
	err := s.revise(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO outside_revocations (id, revoked_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, at.UnixMilli())
		return err
	})
	return failedTo("record the revocation", err)
}

// OutsideRevocations returns what has been revoked of outside tokens, with an entry for every agent of AddOutsideAgents.
func (s *Store) OutsideRevocations(ctx context.Context) (OutsideRevocations, error) {
	revoked := OutsideRevocations{IDs: map[string]bool{}, Agents: map[string]time.Time{}}
	err := eachRow(ctx, s.polls, func(rows *sql.Rows) error {
		var name string
		var until sql.NullInt64
		err := rows.Scan(&name, &until)
		if until.Valid {
			revoked.Agents[name] = fromMillis(until.Int64)
		} else {
			revoked.IDs[name] = true
		}
		return err
	}, `SELECT agent, revoked_until FROM outside_agents UNION ALL SELECT id, NULL FROM outside_revocations`)
	if err != nil {
		return OutsideRevocations{}, fmt.Errorf("read revocations: %w", err)
	}
	return revoked, nil
}

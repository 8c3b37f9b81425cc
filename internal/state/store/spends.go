package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// Spend is one unit of a budget. Capability is "" for the budget of all writes.
type Spend struct {
	ID, Capability string
	ExpiresAt      time.Time
}

// Spent counts an agent's spends on a capability after a moment, and gives the
// time of the nth newest of them, counting from 1.
type Spent func(capability string, since time.Time, nth int) (count int, at time.Time, err error)

// Spend adds the spends if admit, which sees the agent's earlier ones, returns
// nil. No other Spend runs in between.
func (s *Store) Spend(ctx context.Context, agent string, now time.Time, spends []Spend, admit func(Spent) error) error {
	for id := range s.failedRefunds.Range {
		if err := s.Refund(ctx, id.(string)); err != nil {
			return err
		}
	}
	return s.write(ctx, func(tx *sql.Tx) error {
		if err := admit(spentIn(ctx, tx, agent)); err != nil {
			return err
		}
		for _, spend := range spends {
			if _, err := tx.ExecContext(ctx, `INSERT INTO spends (id, agent, capability, spent_at, expires_at) VALUES ($1, $2, $3, $4, $5)`,
				spend.ID, agent, spend.Capability, now.UnixMilli(), spend.ExpiresAt.UnixMilli()); err != nil {
				return fmt.Errorf("spend budget: %w", err)
			}
		}
		return nil
	})
}

// Spent reads an agent's spends outside any transaction.
func (s *Store) Spent(ctx context.Context, agent string) Spent { return spentIn(ctx, s.db, agent) }

func spentIn(ctx context.Context, q querier, agent string) Spent {
	return func(capability string, since time.Time, nth int) (count int, at time.Time, err error) {
		const window = ` FROM spends WHERE agent = $1 AND capability = $2 AND spent_at > $3`
		err = q.QueryRowContext(ctx, `SELECT (SELECT COUNT(*)`+window+`), COALESCE((SELECT spent_at`+window+` ORDER BY spent_at DESC LIMIT 1 OFFSET $4), 0)`,
			agent, capability, since.UnixMilli(), nth-1).Scan(&count, millis{&at})
		return count, at, failedTo("read a budget", err)
	}
}

// Refund takes back the spends with that id. If it fails, the next Spend tries again first.
func (s *Store) Refund(ctx context.Context, id string) error {
	if err := s.run(ctx, `DELETE FROM spends WHERE id = $1`, id); err != nil {
		s.failedRefunds.Store(id, nil)
		return err
	}
	s.failedRefunds.Delete(id)
	return nil
}

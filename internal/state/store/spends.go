package store

import (
	"context"
	"database/sql"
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
// nil. No other Spend runs in between. They are [SoonOnDisk].
func (s *Store) Spend(ctx context.Context, agent string, now time.Time, spends []Spend, admit func(Spent) error) error {
	for id := range s.failedRefunds.Range {
		if err := s.Refund(ctx, id.(string)); err != nil {
			return err
		}
	}
	db := s.poolFor(SoonOnDisk)
	count, err := db.statement(ctx, countSpends)
	if err != nil {
		return failedTo("read a budget", err)
	}
	add, err := db.statement(ctx, `INSERT INTO spends (id, agent, capability, spent_at, expires_at) VALUES ($1, $2, $3, $4, $5)`)
	if err != nil {
		return failedTo("spend budget", err)
	}
	defer s.engine.syncSoon()
	return s.writeOn(ctx, db.DB, func(tx *sql.Tx) error {
		count, add := tx.StmtContext(ctx, count), tx.StmtContext(ctx, add)
		if err := admit(spentBy(agent, func(args ...any) *sql.Row { return count.QueryRowContext(ctx, args...) })); err != nil {
			return err
		}
		for _, spend := range spends {
			if _, err := add.ExecContext(ctx, spend.ID, agent, spend.Capability, now.UnixMilli(), spend.ExpiresAt.UnixMilli()); err != nil {
				return failedTo("spend budget", err)
			}
		}
		return nil
	})
}

const (
	spendsInWindow = ` FROM spends WHERE agent = $1 AND capability = $2 AND spent_at > $3`
	countSpends    = `SELECT (SELECT COUNT(*)` + spendsInWindow + `), COALESCE((SELECT spent_at` + spendsInWindow + ` ORDER BY spent_at DESC LIMIT 1 OFFSET $4), 0)`
)

// Spent reads an agent's spends outside any transaction.
func (s *Store) Spent(ctx context.Context, agent string) Spent {
	return spentBy(agent, func(args ...any) *sql.Row { return s.prepared.QueryRowContext(ctx, countSpends, args...) })
}

// spentBy takes a function that runs countSpends.
func spentBy(agent string, query func(args ...any) *sql.Row) Spent {
	return func(capability string, since time.Time, nth int) (count int, at time.Time, err error) {
		err = query(agent, capability, since.UnixMilli(), nth-1).Scan(&count, millis{&at})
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

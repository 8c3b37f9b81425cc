package store

import (
	"context"
	"database/sql"
	"time"
)

// This file has the SQL of the approvals that are members of another. People decide only that other one.

// ofSet finds the members of $1. Its second test lets the databases use the partial index.
const ofSet = `(set_id = $1 AND set_id <> '')`

// Members returns the members of an approval, in no order.
func (s *Store) Members(ctx context.Context, set string) ([]Approval, error) {
	return s.approvals(ctx, `WHERE `+ofSet, set)
}

// Ending is how an approval ends without running. Outcome is sealed.
type Ending struct {
	ID, Status string
	Outcome    []byte
}

// EndTogether ends those of the approvals that are pending. It reports false, and ends none, unless set is pending.
func (s *Store) EndTogether(ctx context.Context, set, by string, now time.Time, endings []Ending) (bool, error) {
	return s.whilePending(ctx, set, now, func(tx *sql.Tx) error {
		for _, e := range endings {
			if _, err := tx.ExecContext(ctx, decideApproval, e.ID, e.Status, by, now.UnixMilli(), 0, e.Outcome); err != nil {
				return err
			}
		}
		return nil
	})
}

// Rejected is a member that is rejected from the start. Held and Outcome are sealed.
type Rejected struct {
	ID, Meaning            string
	Heading, Held, Outcome []byte
}

// AddRejected gives a pending approval rejected members, which are kept as long as it is. It reports false if that is not pending.
func (s *Store) AddRejected(ctx context.Context, set, by string, now time.Time, members []Rejected) (bool, error) {
	return s.whilePending(ctx, set, now, func(tx *sql.Tx) error {
		var agent string
		var expiresAt, forgetAt int64
		if err := tx.QueryRowContext(ctx, `SELECT agent, expires_at, forget_at FROM approvals WHERE id = $1`, set).Scan(&agent, &expiresAt, &forgetAt); err != nil {
			return err
		}
		for _, m := range members {
			_, err := tx.ExecContext(ctx, `INSERT INTO approvals (`+approvalColumns+`, held, outcome, size, forget_at, deed)
				VALUES ($1, $2, $1, 'rejected', $3, $4, $5, $4, 0, $6, $7, $8, $9, 0, $10, $11) ON CONFLICT (id) DO NOTHING`,
				m.ID, agent, by, now.UnixMilli(), expiresAt, m.Heading, set, m.Held, m.Outcome, forgetAt, m.Meaning)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// whilePending makes a change only if the approval is pending, and keeps anyone from deciding it meanwhile.
func (s *Store) whilePending(ctx context.Context, id string, now time.Time, change func(*sql.Tx) error) (bool, error) {
	return writeFor(ctx, s, "decide an approval", func(tx *sql.Tx) (bool, error) {
		locked, err := tx.ExecContext(ctx, `UPDATE approvals SET status = 'pending' WHERE id = $1 AND status = 'pending' AND expires_at > $2`, id, now.UnixMilli())
		if err != nil {
			return false, err
		}
		if rows, err := locked.RowsAffected(); rows == 0 {
			return false, err
		}
		return true, change(tx)
	})
}

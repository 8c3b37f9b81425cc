package store

import (
	"context"
	"fmt"
	"time"
)

// sweepRows keeps each statement short, so that a backlog neither holds up other writers nor runs out of time.
const sweepRows = 1000

// Sweep deletes what has expired by now, which should come from TrustedTime.
// Nothing relies on it: every read checks expiry itself.
func (s *Store) Sweep(ctx context.Context, now time.Time) error {
	const expired = `expires_at <= $1`
	for _, rows := range []struct{ table, key, condition string }{
		{"results", "id", expired},
		{"spends", "id", expired},
		{"changes", "id", expired},
		{"activity", "id", expired},
		{"tallies", "expires_at", expired},
		{"signing_keys", "id", `retired_at > 0 AND id NOT IN (SELECT key_id FROM tokens WHERE expires_at > $1 AND revoked_at IS NULL)`},
		{"approvals", "id", `forget_at <= $1`},
		{"approvals", "id", fmt.Sprintf(`status = 'pending' AND expires_at + 86400000 <= $1 AND size > %d`, SmallApproval)},
		// An upload is stored before its approval is, so a young one is left alone.
		{"held_chunks", "approval", `created_at + 3600000 <= $1 AND approval NOT IN
			(SELECT id FROM approvals WHERE status = 'pending' AND expires_at > $1 OR running_until > $1)`},
	} {
		statement := fmt.Sprintf(`DELETE FROM %[1]s WHERE %[3]s AND %[2]s IN (SELECT %[2]s FROM %[1]s WHERE %[3]s LIMIT %[4]d)`,
			rows.table, rows.key, rows.condition, sweepRows)
		for more := true; more; {
			var err error
			if more, err = s.exec(ctx, statement, now.UnixMilli()); err != nil {
				return err
			}
		}
	}
	return nil
}

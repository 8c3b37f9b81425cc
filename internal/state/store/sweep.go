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
		{"client_assertions", "id", expired},
		{"spends", "id", expired},
		{"changes", "id", expired},
		{"activity", "id", expired},
		{"person_sessions", "hash", expired},
		{"spent_attempts", "id", expired},
		{"tallies", "expires_at", expired},
		{"signing_keys", "id", `retired_at > 0 AND id NOT IN (SELECT key_id FROM tokens WHERE expires_at > $1 AND revoked_at IS NULL)
			AND id NOT IN (SELECT former_key_id FROM tokens WHERE former_key_until > $1 AND revoked_at IS NULL)`},
		// A connection is listed for 30 days after its end.
		{"tokens", "id", `person_id <> 0 AND COALESCE(revoked_at, expires_at) + 2592000000 <= $1`},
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

const (
	// longestLeap is how far the clock is believed to go between two readings.
	longestLeap = time.Hour
	// mostDoubts is how many readings after a leap go untrusted: a day of them, at one a minute.
	mostDoubts = 24 * 60
)

// NoteTime takes a reading of the clock. One that leaps ahead, after a long
// stop or by a fault, is trusted only once many more have confirmed it.
func (s *Store) NoteTime(ctx context.Context, now time.Time) error {
	doubted, err := s.exec(ctx, `UPDATE clock SET doubts = doubts + 1 WHERE trusted_at < $1 AND doubts < $2`, now.Add(-longestLeap).UnixMilli(), mostDoubts)
	if doubted || err != nil {
		return err
	}
	return s.run(ctx, `INSERT INTO clock (singleton, trusted_at, doubts) VALUES (1, $1, 0)
		ON CONFLICT (singleton) DO UPDATE SET trusted_at = $1, doubts = 0`, now.UnixMilli())
}

// TrustedTime is the time to delete by: now, unless that leaps ahead of the last trusted reading.
func (s *Store) TrustedTime(ctx context.Context, now time.Time) (time.Time, error) {
	var last time.Time
	if err := s.db.QueryRowContext(ctx, `SELECT COALESCE(MAX(trusted_at), $1) FROM clock`, now.UnixMilli()).Scan(millis{&last}); err != nil {
		return time.Time{}, fmt.Errorf("read the last trusted time: %w", err)
	}
	if latest := last.Add(longestLeap); now.After(latest) {
		return latest, nil
	}
	return now, nil
}

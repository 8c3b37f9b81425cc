package store

import (
	"context"
	"fmt"
	"time"
)

// Sweep deletes what has expired. Nothing relies on it: every read checks expiry itself.
func (s *Store) Sweep(ctx context.Context, now time.Time) error {
	for _, statement := range []string{
		`DELETE FROM results WHERE expires_at <= $1`,
		`DELETE FROM spends WHERE expires_at <= $1`,
		`DELETE FROM changes WHERE expires_at <= $1`,
		`DELETE FROM activity WHERE expires_at <= $1`,
		`DELETE FROM signing_keys WHERE retired_at > 0 AND id NOT IN (SELECT key_id FROM tokens WHERE expires_at > $1 AND revoked_at IS NULL)`,
		`DELETE FROM approvals WHERE forget_at <= $1`,
		fmt.Sprintf(`DELETE FROM approvals WHERE status = 'pending' AND expires_at + 86400000 <= $1 AND size > %d`, SmallApproval),
		// An upload is stored before its approval is, so a young one is left alone.
		`DELETE FROM held_chunks WHERE created_at + 3600000 <= $1 AND approval NOT IN
			(SELECT id FROM approvals WHERE status = 'pending' AND expires_at > $1 OR running_until > $1)`,
	} {
		if _, err := s.exec(ctx, statement, now.UnixMilli()); err != nil {
			return err
		}
	}
	return nil
}

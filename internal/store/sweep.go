package store

import (
	"context"
	"time"
)

// Sweep deletes what has expired. Nothing relies on it: every read checks expiry itself.
func (s *Store) Sweep(ctx context.Context, now time.Time) error {
	_, err := s.exec(ctx, `DELETE FROM results WHERE expires_at <= $1`, now.UnixMilli())
	return err
}

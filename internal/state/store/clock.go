package store

import (
	"context"
	"fmt"
	"time"
)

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
	_, err = s.exec(ctx, `INSERT INTO clock (singleton, trusted_at, doubts) VALUES (1, $1, 0)
		ON CONFLICT (singleton) DO UPDATE SET trusted_at = $1, doubts = 0`, now.UnixMilli())
	return err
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

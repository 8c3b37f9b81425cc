package store

import (
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestALeapOfTheClockIsTrustedOnlyOnceItHasLasted(t *testing.T) {
	const year = 365 * 24 * time.Hour
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, start := db.open(t), t.Context(), time.Now().Truncate(time.Second)
		testkit.Equal(t, "before any reading", got(s.TrustedTime(ctx, start)).Equal(start), true)
		for _, row := range []struct {
			what        string
			waited      int // readings that the test does not stop to take
			clock, want time.Duration
		}{
			{"the first reading", 0, 0, 0},
			{"a minute on", 0, time.Minute, time.Minute},
			{"a leap", 0, year, time.Minute + longestLeap},
			{"nearly a day of it", mostDoubts - 2, year, time.Minute + longestLeap},
			{"put right", 0, 2 * time.Minute, 2 * time.Minute},
			{"another leap starts its own count", 1, year, 2*time.Minute + longestLeap},
			{"a day of it", mostDoubts - 2, year, year},
			{"set back", 0, -year, -year},
		} {
			got(s.exec(ctx, `UPDATE clock SET doubts = doubts + $1`, row.waited))
			testkit.Must(t, s.NoteTime(ctx, start.Add(row.clock)))
			testkit.Equal(t, row.what, got(s.TrustedTime(ctx, start.Add(row.clock))).Sub(start), row.want)
		}
	})
}

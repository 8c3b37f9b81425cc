package store

import (
	"context"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestARefundThatFailsIsMadeBeforeTheNextSpend(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, now := db.open(t), time.Now()
		spend := func(id string) (earlier int) {
			testkit.Must(t, s.Spend(t.Context(), "writer", now, []Spend{{ID: id, ExpiresAt: now.Add(time.Hour)}}, func(spent Spent) (err error) {
				earlier, _, err = spent("", now.Add(-time.Hour), 1)
				return err
			}))
			return earlier
		}
		spend("kept")
		spend("refunded")
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if s.Refund(ended, "refunded") == nil {
			t.Fatal("the refund did not fail")
		}
		if earlier := spend("next"); earlier != 1 {
			t.Errorf("the next spend saw %d earlier ones", earlier)
		}
	})
}

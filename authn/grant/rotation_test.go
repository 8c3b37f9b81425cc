package grant

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

func TestOnlyARecentRefreshTokenHasGrace(t *testing.T) {
	now, c := time.Now(), new(store.Connection)
	for generation := range int64(100) {
		testkit.Must(t, Advance(c, generation, now))
	}
	testkit.Equal(t, "times kept", len(c.Rotations), mostRotations)
	for _, row := range []struct {
		generation int64
		after      time.Duration
		want       int64 // 0 for a reuse
	}{
		{100, IdleLife, 101}, {99, Grace - time.Second, 100}, {99, Grace + time.Second, 0},
		{100 - mostRotations, 0, 100}, {99 - mostRotations, 0, 0}, {0, 0, 0},
		{150, 0, 151}, // after a restore
	} {
		next := *c
		if errors.Is(Advance(&next, row.generation, now.Add(row.after)), ErrReused) {
			next.Generation = 0
		}
		testkit.Equal(t, fmt.Sprint(row), next.Generation, row.want)
	}
}

package store

import (
	"slices"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestUncountedWritesAreTakenOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		command, replica := db.open(t), db.open(t)
		want := []UncountedWrite{{"blog", "writer", true}, {"shop", "clerk", false}}
		for _, w := range want {
			testkit.Must(t, command.AddUncountedWrite(t.Context(), w))
		}
		for _, want := range [][]UncountedWrite{want, nil} {
			if got, err := replica.TakeUncountedWrites(t.Context()); err != nil || !slices.Equal(got, want) {
				t.Errorf("got %v, %v, want %v", got, err, want)
			}
		}
	})
}

func TestFirstExpiriesLeavesOutShortLivedTokens(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, now := db.open(t), time.UnixMilli(1_800_000_000_000)
		const day = 24 * time.Hour
		for id, ttl := range map[string]time.Duration{"short": day, "first": 60 * day, "second": 90 * day} {
			testkit.Must(t, s.AddToken(t.Context(), Token{ID: id, Agent: "writer", IssuedAt: now, ExpiresAt: now.Add(ttl)}))
		}
		if got, err := s.FirstExpiries(t.Context(), now, 30*day); err != nil || len(got) != 1 || !got["writer"].Equal(now.Add(60*day)) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

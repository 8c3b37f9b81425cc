package store

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestAPersonsConnectionsAreBounded(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		s, ctx, now := db.open(t), t.Context(), time.Now()
		add := func(id string, person int64) error {
			return s.AddToken(ctx, Token{ID: id, IssuedAt: now, ExpiresAt: now.Add(time.Hour), Connection: &Connection{Site: "blog", PersonID: person}})
		}
		for i := range MostConnections {
			testkit.Must(t, add(fmt.Sprint(i), 1))
		}
		testkit.Equal(t, "one more is refused", errors.Is(add("more", 1), ErrTooManyConnections), true)
		testkit.Must(t, add("another's", 2))
		got(s.RevokeToken(ctx, "50", now))
		testkit.Must(t, add("more", 1))
		testkit.Equal(t, "rows", count(t, s.db, "tokens"), MostConnections+1)
		testkit.Equal(t, "live ones", len(got(s.Connections(ctx, now))), MostConnections+1)
		testkit.Equal(t, "expiries to warn of", len(got(s.FirstExpiries(ctx, now, 0))), 0)
	})
}

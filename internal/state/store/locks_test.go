package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

func wantLocked(t *testing.T, s *Store, names ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := s.Locks().Lock(ctx, names...); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("locking %v: %v, want to wait in vain", names, err)
	}
}

func lock(t *testing.T, s *Store, names ...string) (unlock func()) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return got(s.Locks().Lock(ctx, names...))
}

func TestProcessesHoldALockOneAtATime(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		var inside atomic.Int64
		testkit.Equal(t, "holders that were alone", race(t, db, func(s *Store, i int) (bool, error) {
			defer lock(t, s, [][]string{{"a", "b"}, {"b", "a"}}[i%2]...)()
			defer inside.Add(-1)
			alone := inside.Add(1) == 1
			time.Sleep(5 * time.Millisecond)
			return alone, nil
		}), racers)
	})
}

func TestLocksOutnumberConnectionsAndGivingUpFreesOnlyOnesOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		one, other := db.open(t), db.open(t)
		for i := range 3 * openConnections {
			defer lock(t, one, fmt.Sprint("one", i))()
		}
		defer lock(t, other, "other")()
		wantLocked(t, one, "free", "other")
		wantLocked(t, other, "one0")
		lock(t, other, "free")()
		testkit.Equal(t, "a write meanwhile", got(one.Suspend(t.Context(), Suspension{Agent: "a"})), true)
	})
}

func TestALockEndsWithItsConnectionAndItsHolderCanTell(t *testing.T) {
	url := pgtest.URL(t)
	link := pgtest.NewLink(t, url)
	holder, other := inPostgres(t, link.URL).open(t), inPostgres(t, url).open(t)
	held := got(holder.Locks().Hold(t.Context(), "a"))
	testkit.Must(t, held.Check())
	link.Cut()
	defer lock(t, other, "a")()
	testkit.WantError(t, held.Check(), "was lost")
	_, err := holder.Locks().Lock(t.Context(), "b")
	testkit.WantError(t, err, "take a lock")

	link.Mend()
	lock(t, holder, "b")()
	testkit.WantError(t, held.Check(), "was lost") // a new connection does not bring it back
	held.Unlock()
	wantLocked(t, holder, "a")
}

func TestALockTooManyIsRefusedAndTheOthersAreKept(t *testing.T) {
	db := inPostgres(t, pgtest.URL(t))
	s := db.open(t)
	s.engine.(*postgres).locks.most = 2
	defer lock(t, db.open(t), "taken")()
	wantLocked(t, s, "taken") // asking in vain uses up no room
	held := got(s.Locks().Hold(t.Context(), "a"))
	_, err := s.Locks().Lock(t.Context(), "b", "c")
	testkit.WantError(t, err, "already holds 2 locks")
	testkit.Must(t, held.Check())
	held.Unlock()
	lock(t, s, "b", "c")()
}

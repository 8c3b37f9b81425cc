package keylock

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestHoldersOfANameTakeTurnsInWhateverOrderTheyAsk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Locks
		var group sync.WaitGroup
		count := 0
		for i := range 30 {
			group.Go(func() {
				unlock, err := locks.Lock(t.Context(), [][]string{{"a", "b"}, {"b", "a"}, {"b", "b"}}[i%3]...)
				if err != nil {
					t.Error(err)
					return
				}
				defer unlock()
				seen := count
				time.Sleep(time.Second)
				count = seen + 1
			})
		}
		group.Wait()
		if count != 30 || len(locks.inUse) != 0 {
			t.Errorf("counted %d of 30, and kept %d locks", count, len(locks.inUse))
		}
	})
}

func TestGivingUpOrUnlockingTwiceFreesOnlyOnesOwnLocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Locks
		try := func(want error, names ...string) func() {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			unlock, err := locks.Lock(ctx, names...)
			if !errors.Is(err, want) {
				t.Fatalf("locking %v: got %v, want %v", names, err, want)
			}
			return unlock
		}
		first := try(nil, "b")
		try(context.DeadlineExceeded, "a", "b")
		try(nil, "a")()
		first()
		second := try(nil, "b")
		first()
		try(context.DeadlineExceeded, "b")
		if second(); len(locks.inUse) != 0 {
			t.Errorf("kept %d locks", len(locks.inUse))
		}
	})
}

package site

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlotsGoToTheGatewayFirstAndThenInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slots
		s.resize(1, 2)
		served := make(chan string, 5)
		for _, name := range []string{"running", "first", "second", "surplus", "own"} {
			queue := &s.calls
			if name == "own" {
				queue = &s.own
			}
			go func() {
				if fault := s.take(t.Context(), queue, time.Hour); fault != nil {
					name += " refused"
				}
				served <- name
			}()
			synctest.Wait()
		}
		for _, change := range []func(){s.release, func() { s.resize(2, 2) }, s.release} {
			change()
			synctest.Wait()
		}
		got := []string{<-served, <-served, <-served, <-served, <-served}
		if !slices.Equal(got, []string{"running", "surplus refused", "own", "first", "second"}) {
			t.Errorf("got %q", got)
		}
		fault := s.take(t.Context(), &s.calls, time.Minute)
		if fault == nil || fault.MayHaveRun || fault.RetryAfter == 0 || !strings.Contains(fault.Cause, "too long") {
			t.Errorf("a wait that ran out gave %+v", fault)
		}
	})
}

// Grants, hang-ups and time-outs fall on the same instants here.
func TestNoSlotIsLostOrGivenTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slots
		s.resize(3, 20)
		random := rand.New(rand.NewPCG(1, 2))
		seconds := func(most int) time.Duration { return time.Duration(random.IntN(most)) * time.Second }
		var running atomic.Int32
		var callers sync.WaitGroup
		for range 1000 {
			arrives, hangsUp, patience, works := seconds(100), seconds(10), seconds(10), seconds(3)
			callers.Go(func() {
				time.Sleep(arrives)
				ctx, cancel := context.WithTimeout(t.Context(), hangsUp)
				defer cancel()
				if s.take(ctx, &s.calls, patience) != nil {
					return
				}
				if running.Add(1) > 3 {
					t.Error("more than 3 run")
				}
				time.Sleep(works)
				running.Add(-1)
				s.release()
			})
		}
		callers.Wait()
		if s.running != 0 || s.calls.Len() != 0 {
			t.Errorf("%d still run, and %d wait", s.running, s.calls.Len())
		}
	})
}

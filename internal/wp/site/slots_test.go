package site

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/test/testkit"
)

func TestSlotsGoToTheGatewayFirstAndThenInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slots
		s.singleAgent.Store(true)
		s.resize(1, 2)
		calls := s.queueOf("agent")
		served := make(chan string, 5)
		for _, name := range []string{"running", "first", "second", "surplus", "own"} {
			queue := calls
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
		for _, change := range []func(){func() { s.release(calls) }, func() { s.resize(2, 2) }, func() { s.release(&s.own) }} {
			change()
			synctest.Wait()
		}
		got := []string{<-served, <-served, <-served, <-served, <-served}
		if !slices.Equal(got, []string{"running", "surplus refused", "own", "first", "second"}) {
			t.Errorf("got %q", got)
		}
		fault := s.take(t.Context(), calls, time.Minute)
		if fault == nil || fault.Effect == MayHaveRun || fault.RetryAfter == 0 || !strings.Contains(fault.Cause, "too long") {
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
			arrives, hangsUp, timeout, works := seconds(100), seconds(10), seconds(10), seconds(3)
			calls := s.queueOf(fmt.Sprint(random.IntN(4)))
			callers.Go(func() {
				time.Sleep(arrives)
				ctx, cancel := context.WithTimeout(t.Context(), hangsUp)
				defer cancel()
				if s.take(ctx, calls, timeout) != nil {
					return
				}
				if running.Add(1) > 3 {
					t.Error("more than 3 run")
				}
				time.Sleep(works)
				running.Add(-1)
				s.release(calls)
			})
		}
		callers.Wait()
		if s.running != 0 || s.waiting != 0 {
			t.Errorf("%d still run, and %d wait", s.running, s.waiting)
		}
	})
}

// crowd has an agent ask for slots, and counts those that it gets and those that it is refused.
func crowd(t *testing.T, s *slots, agent string, calls int) (running, refused *atomic.Int32) {
	running, refused = new(atomic.Int32), new(atomic.Int32)
	for range calls {
		go func() {
			if s.take(t.Context(), s.queueOf(agent), time.Hour) == nil {
				running.Add(1)
			} else {
				refused.Add(1)
			}
		}()
	}
	synctest.Wait()
	return running, refused
}

func TestAgentsComeToEqualSharesOfTheSlotsAndTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slots
		s.resize(32, 128)
		first, firstRefused := crowd(t, &s, "first", 200)
		testkit.Equal(t, "slots and refusals of a lone agent", []int32{first.Load(), firstRefused.Load()}, []int32{25, 47})
		second, _ := crowd(t, &s, "second", 200)
		testkit.Equal(t, "slots of the next", second.Load(), 5)
		testkit.Equal(t, "the first's waiters", len(s.queueOf("first").waiters), 64)
		for range 20 {
			s.release(s.queueOf("first"))
			synctest.Wait()
		}
		testkit.Equal(t, "slots once calls have ended", []int{s.queueOf("first").running, s.queueOf("second").running}, []int{14, 14})
		third, _ := crowd(t, &s, "third", 1)
		testkit.Equal(t, "slots of a third", third.Load(), 1)
	})
}

func TestAgentsTakeTurnsAtOneSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slots
		s.resize(1, 128)
		crowd(t, &s, "first", 100)
		second, _ := crowd(t, &s, "second", 1)
		s.release(s.queueOf("first"))
		synctest.Wait()
		testkit.Equal(t, "slots of the agent that came last", second.Load(), 1)
	})
}

func TestASitesOnlyAgentTakesEverySlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before, after := &Site{slots: new(slots)}, &Site{slots: new(slots), config: &config.Site{MaxRunning: 32, MaxWaiting: 128}}
		after.GiveAllSlots()
		after.Succeed(before)
		running, _ := crowd(t, after.slots, "only", 40)
		testkit.Equal(t, "slots", running.Load(), 32)
	})
}

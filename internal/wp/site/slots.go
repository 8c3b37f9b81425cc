package site

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"wp-agent-gateway/internal/memory/inflight"
)

const (
	// busyFor is how long a caller that found no slot is told to stay away.
	busyFor = 5 * time.Second
	// slotsPerSpare is how many slots an agent may hold for each that it leaves free.
	slotsPerSpare = 4
)

// slots caps the requests that a site has under way, so that agents cannot take all its PHP workers.
// A request cannot be taken back from PHP, so an agent leaves some slots free for the next to come.
type slots struct {
	mu                     sync.Mutex
	maxRunning, maxWaiting int
	// singleAgent is set for a site with one agent, which has nobody to leave slots for.
	singleAgent      atomic.Bool
	running, waiting int
	// own holds the gateway's requests. They are few, and calls depend on them, so they go first.
	own    queue
	agents map[string]*queue
	// grants counts the slots that have been given.
	grants int64
}

// queue holds one agent's requests, running and waiting.
type queue struct {
	running   int
	lastGrant int64
	waiters   []waiter
}

// waiter gets nil with a slot, or a fault if it has lost its place.
type waiter chan *Fault

func (s *slots) resize(maxRunning, maxWaiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxRunning, s.maxWaiting = max(maxRunning, 1), maxWaiting
	s.grantFreeSlots()
}

func (s *slots) queueOf(agent string) *queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.agents[agent] == nil {
		if s.agents == nil {
			s.agents = map[string]*queue{}
		}
		s.agents[agent] = new(queue)
	}
	return s.agents[agent]
}

func (s *slots) mayRun(q *queue) bool {
	spare := s.maxRunning - s.running - 1
	return spare >= 0 && (q == &s.own || s.singleAgent.Load() || q.running == 0 || q.running < slotsPerSpare*spare)
}

func (s *slots) grant(q *queue) {
	s.running++
	s.grants++
	q.running++
	q.lastGrant = s.grants
}

// take waits in the queue until it has a slot. ctx and timeout bound only the wait.
func (s *slots) take(ctx context.Context, q *queue, timeout time.Duration) *Fault {
	s.mu.Lock()
	switch {
	case s.mayRun(q):
		s.grant(q)
		s.mu.Unlock()
		return nil
	case q != &s.own && s.waiting-len(s.own.waiters) >= s.maxWaiting && !s.evictFor(q):
		s.mu.Unlock()
		return errQueueFull()
	}
	s.waiting++
	w := make(waiter, 1)
	q.waiters = append(q.waiters, w)
	s.mu.Unlock()

	ctx, end := inflight.Queue(ctx)
	fault, answered := w.await(ctx, timeout)
	if !answered {
		s.stopWaiting(q, w)
	}
	if err := end(); err != nil && !answered {
		return TransportFault(err)
	}
	return fault
}

func (w waiter) await(ctx context.Context, timeout time.Duration) (fault *Fault, answered bool) {
	select {
	case fault := <-w:
		return fault, true
	case <-ctx.Done():
		return TransportFault(ctx.Err()), false
	case <-time.After(timeout):
		return busy("it was busy with other calls for too long (max_running, limits.site_timeout)"), false
	}
}

// stopWaiting takes a waiter out of its queue, or returns the slot that it was given meanwhile.
func (s *slots) stopWaiting(q *queue, w waiter) {
	s.mu.Lock()
	place := slices.Index(q.waiters, w)
	if place >= 0 {
		s.remove(q, place)
	}
	s.mu.Unlock()
	if place < 0 && <-w == nil {
		s.release(q)
	}
}

func (s *slots) remove(q *queue, place int) waiter {
	w := q.waiters[place]
	q.waiters = slices.Delete(q.waiters, place, place+1)
	s.waiting--
	return w
}

// evictFor refuses the last waiter of the longest queue, if that leaves it no shorter than q.
func (s *slots) evictFor(q *queue) bool {
	longest := q
	for _, other := range s.agents {
		if len(other.waiters) > len(longest.waiters) {
			longest = other
		}
	}
	if len(longest.waiters) < len(q.waiters)+2 {
		return false
	}
	s.remove(longest, len(longest.waiters)-1) <- errQueueFull()
	return true
}

func (s *slots) release(q *queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	q.running--
	s.grantFreeSlots()
}

func (s *slots) grantFreeSlots() {
	for q := s.next(); q != nil && s.mayRun(q); q = s.next() {
		s.grant(q)
		s.remove(q, 0) <- nil
	}
}

// next returns the queue with a waiter and the fewest slots. Among equals, agents take turns.
func (s *slots) next() (next *queue) {
	if len(s.own.waiters) > 0 {
		return &s.own
	} else if s.waiting == 0 {
		return nil
	}
	for _, q := range s.agents {
		if len(q.waiters) > 0 && (next == nil || q.before(next)) {
			next = q
		}
	}
	return next
}

func (q *queue) before(other *queue) bool {
	return cmp.Or(cmp.Compare(q.running, other.running), cmp.Compare(q.lastGrant, other.lastGrant)) < 0
}

func errQueueFull() *Fault {
	return busy("it has as many calls under way and waiting as it may (max_running, max_waiting)")
}

func busy(cause string) *Fault {
	fault := unavailable("Find out why the site is slow, or raise max_running if it has PHP workers to spare.", "%s", cause)
	fault.RetryAfter = busyFor
	return fault
}

// GiveAllSlots lets the site's only agent take every slot. Call it before Succeed.
func (s *Site) GiveAllSlots() { s.slots.singleAgent.Store(true) }

// Succeed takes the place of the site as it was before a reload, whose calls still count
// against the cap. Call it before the site is used.
func (s *Site) Succeed(old *Site) {
	old.slots.singleAgent.Store(s.slots.singleAgent.Load())
	s.slots = old.slots
	s.slots.resize(s.config.MaxRunning, s.config.MaxWaiting)
}

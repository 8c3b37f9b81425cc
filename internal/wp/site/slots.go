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
	// lone is set for a site with one agent, which has nobody to leave slots for.
	lone             atomic.Bool
	running, waiting int
	// own is the gateway's requests. They are few, and calls depend on them, so they go first.
	own    line
	agents map[string]*line
	// grants counts the slots that have been given.
	grants int64
}

// line is one agent's requests.
type line struct {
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
	s.handOut()
}

func (s *slots) lineOf(agent string) *line {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.agents[agent] == nil {
		if s.agents == nil {
			s.agents = map[string]*line{}
		}
		s.agents[agent] = new(line)
	}
	return s.agents[agent]
}

func (s *slots) mayRun(l *line) bool {
	spare := s.maxRunning - s.running - 1
	return spare >= 0 && (l == &s.own || s.lone.Load() || l.running == 0 || l.running < slotsPerSpare*spare)
}

func (s *slots) grant(l *line) {
	s.running++
	s.grants++
	l.running++
	l.lastGrant = s.grants
}

// take waits in the line until it has a slot. ctx and patience bound only the wait.
func (s *slots) take(ctx context.Context, l *line, patience time.Duration) *Fault {
	s.mu.Lock()
	switch {
	case s.mayRun(l):
		s.grant(l)
		s.mu.Unlock()
		return nil
	case l != &s.own && s.waiting-len(s.own.waiters) >= s.maxWaiting && !s.makeWayFor(l):
		s.mu.Unlock()
		return errQueueFull()
	}
	s.waiting++
	w := make(waiter, 1)
	l.waiters = append(l.waiters, w)
	s.mu.Unlock()

	ctx, end := inflight.Queue(ctx)
	fault, answered := w.await(ctx, patience)
	if !answered {
		s.giveUp(l, w)
	}
	if err := end(); err != nil && !answered {
		return TransportFault(err)
	}
	return fault
}

func (w waiter) await(ctx context.Context, patience time.Duration) (fault *Fault, answered bool) {
	select {
	case fault := <-w:
		return fault, true
	case <-ctx.Done():
		return TransportFault(ctx.Err()), false
	case <-time.After(patience):
		return busy("it was busy with other calls for too long (max_running, limits.site_timeout)"), false
	}
}

// giveUp takes a waiter out of its line, or returns the slot that it was given meanwhile.
func (s *slots) giveUp(l *line, w waiter) {
	s.mu.Lock()
	place := slices.Index(l.waiters, w)
	if place >= 0 {
		s.remove(l, place)
	}
	s.mu.Unlock()
	if place < 0 && <-w == nil {
		s.release(l)
	}
}

func (s *slots) remove(l *line, place int) waiter {
	w := l.waiters[place]
	l.waiters = slices.Delete(l.waiters, place, place+1)
	s.waiting--
	return w
}

// makeWayFor refuses the last waiter of the longest line, if that leaves it no shorter than l.
func (s *slots) makeWayFor(l *line) bool {
	longest := l
	for _, other := range s.agents {
		if len(other.waiters) > len(longest.waiters) {
			longest = other
		}
	}
	if len(longest.waiters) < len(l.waiters)+2 {
		return false
	}
	s.remove(longest, len(longest.waiters)-1) <- errQueueFull()
	return true
}

func (s *slots) release(l *line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	l.running--
	s.handOut()
}

func (s *slots) handOut() {
	for l := s.next(); l != nil && s.mayRun(l); l = s.next() {
		s.grant(l)
		s.remove(l, 0) <- nil
	}
}

// next returns the line with a waiter and the fewest slots. Among equals, agents take turns.
func (s *slots) next() (next *line) {
	if len(s.own.waiters) > 0 {
		return &s.own
	} else if s.waiting == 0 {
		return nil
	}
	for _, l := range s.agents {
		if len(l.waiters) > 0 && (next == nil || l.before(next)) {
			next = l
		}
	}
	return next
}

func (l *line) before(other *line) bool {
	return cmp.Or(cmp.Compare(l.running, other.running), cmp.Compare(l.lastGrant, other.lastGrant)) < 0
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
func (s *Site) GiveAllSlots() { s.slots.lone.Store(true) }

// Succeed takes the place of the site as it was before a reload, whose calls still count
// against the cap. Call it before the site is used.
func (s *Site) Succeed(old *Site) {
	old.slots.lone.Store(s.slots.lone.Load())
	s.slots = old.slots
	s.slots.resize(s.config.MaxRunning, s.config.MaxWaiting)
}

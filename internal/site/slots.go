package site

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// busyFor is how long a caller that found no slot is told to stay away.
const busyFor = 5 * time.Second

// slots caps the requests that a site has under way, so that agents cannot take all its PHP workers.
type slots struct {
	mu                     sync.Mutex
	maxRunning, maxWaiting int
	running                int
	// own and calls hold a channel for each waiter, which is closed to hand it a slot.
	// The gateway's own requests are few, and calls depend on them, so they go first.
	own, calls list.List
}

func (s *slots) resize(maxRunning, maxWaiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxRunning, s.maxWaiting = max(maxRunning, 1), maxWaiting
	s.handOut()
}

// take waits in the queue, which is s.own or s.calls, until it has a slot. ctx and patience bound only the wait.
func (s *slots) take(ctx context.Context, queue *list.List, patience time.Duration) *Fault {
	s.mu.Lock()
	switch {
	case s.running < s.maxRunning:
		s.running++
		s.mu.Unlock()
		return nil
	case queue == &s.calls && queue.Len() >= s.maxWaiting:
		s.mu.Unlock()
		return busy("it has as many calls under way and waiting as it may (max_running, max_waiting)")
	}
	granted := make(chan struct{})
	place := queue.PushBack(granted)
	s.mu.Unlock()

	var fault *Fault
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		fault = transportFault(ctx.Err())
	case <-time.After(patience):
		fault = busy("it was busy with other calls for too long (max_running, limits.site_timeout)")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-granted:
		s.running--
		s.handOut()
	default:
		queue.Remove(place)
	}
	return fault
}

func (s *slots) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	s.handOut()
}

func (s *slots) handOut() {
	for _, queue := range []*list.List{&s.own, &s.calls} {
		for ; s.running < s.maxRunning && queue.Len() > 0; s.running++ {
			close(queue.Remove(queue.Front()).(chan struct{}))
		}
	}
}

func busy(cause string) *Fault {
	fault := unavailable("Find out why the site is slow, or raise max_running if it has PHP workers to spare.", "%s", cause)
	fault.RetryAfter = busyFor
	return fault
}

// Succeed takes the place of the site as it was before a reload, whose calls still count
// against the cap. Call it before the site is used.
func (s *Site) Succeed(old *Site) {
	s.slots = old.slots
	s.slots.resize(s.config.MaxRunning, s.config.MaxWaiting)
}

// Visit is one call's use of a site. It takes a slot at its first request and keeps it, so
// that no queue comes between a look-up and its write, or a write and the reading of what it left.
// Whoever is in a visit must not wait for a lock or a description, which may be waiting for a slot.
//
// The zero value is ready, for one goroutine at a time.
type Visit struct{ held *slots }

type visitKey struct{}

// In returns a context whose requests belong to the visit. All others count as the gateway's own.
func (v *Visit) In(ctx context.Context) context.Context { return context.WithValue(ctx, visitKey{}, v) }

// Enter takes the visit's slot, unless it has one.
func (v *Visit) Enter(ctx context.Context, s *Site) *Fault {
	if v.held != nil {
		return nil
	}
	fault := s.slots.take(ctx, &s.slots.calls, s.limits.SiteTimeout)
	if fault == nil {
		v.held = s.slots
	}
	return fault
}

// Leave gives up the visit's slot, if it has one.
func (v *Visit) Leave() {
	if v.held != nil {
		v.held.release()
		v.held = nil
	}
}

// inSlot runs one request to the site.
func (s *Site) inSlot(ctx context.Context, request func(context.Context) (*Reply, *Fault)) (*Reply, *Fault) {
	visit, ok := ctx.Value(visitKey{}).(*Visit)
	if !ok {
		if fault := s.slots.take(ctx, &s.slots.own, s.limits.SiteTimeout); fault != nil {
			return nil, fault
		}
		defer s.slots.release()
		return request(ctx)
	}
	if ctx.Err() != nil {
		return nil, transportFault(ctx.Err())
	}
	if fault := visit.Enter(ctx, s); fault != nil {
		return nil, fault
	}
	// PHP works on when its client hangs up, so hanging up must not free the slot.
	reply, fault := request(context.WithoutCancel(ctx))
	if ctx.Err() != nil {
		return nil, transportFault(ctx.Err())
	}
	return reply, fault
}

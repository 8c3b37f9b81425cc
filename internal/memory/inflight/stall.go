package inflight

import (
	"context"
	"slices"
	"time"
)

const (
	// clientGrace is how long the holder of the turn may wait for its client while another agent waits for the turn.
	clientGrace = 5 * time.Second
	// queueGrace is how long it may wait for a lock or a slot, which a request that waits for the turn may be holding.
	queueGrace = time.Second
	stallCheck = 250 * time.Millisecond
)

// stall is a wait by the holder of the turn.
type stall struct {
	// interrupt ends the wait. It is nil between waits, and must not block.
	interrupt func()
	onClient  bool
	since     time.Time
	// earlier adds up the past waits for the client, so that a trickle counts as one.
	earlier time.Duration
}

// HasTurn reports whether the request is the one that may outgrow its agent's share.
func (c *Claim) HasTurn() bool { return c != nil && c.hasTurn.Load() }

// OnClient marks the time until done as spent waiting for the client. Call it only while the claim has the turn.
func (c *Claim) OnClient(interrupt func()) (done func()) { return c.stallOn(true, interrupt) }

// Queue returns the context for a wait for a lock or a slot. If the wait was interrupted, end returns a [*Refusal].
func Queue(ctx context.Context) (_ context.Context, end func() error) {
	c := From(ctx)
	if !c.HasTurn() {
		return ctx, func() error { return nil }
	}
	ctx, cancel := context.WithCancel(ctx)
	done := c.stallOn(false, cancel)
	return ctx, func() error {
		done()
		cancel()
		return c.Err()
	}
}

func (c *Claim) stallOn(client bool, interrupt func()) (done func()) {
	p, s := c.pool, &c.stall
	p.mu.Lock()
	defer p.mu.Unlock()
	s.interrupt, s.onClient, s.since = interrupt, client, time.Now()
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		s.interrupt = nil
		if client {
			s.earlier += time.Since(s.since)
		}
	}
}

// interruptFor ends the wait of the turn's holder, if that has kept the waiter long enough.
// An agent's slow client may hold up its own agent's calls, but not the reply to a write.
func (p *Pool) interruptFor(w *waiter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	holder := p.turn
	if !slices.Contains(p.waiters, w) || holder.stall.interrupt == nil {
		return
	}
	s := &holder.stall
	waited, stalled := time.Since(w.since), time.Since(s.since)
	// A waiter with little patience would otherwise give up first.
	clientGrace := min(clientGrace, w.claim.Patience/3)
	other := w.claim.share != holder.share
	switch {
	case s.onClient && (other || w.claim.sent) && min(waited, s.earlier+stalled) >= clientGrace:
	case !s.onClient && (other || w.claim.asked) && min(waited, stalled) >= queueGrace:
	default:
		return
	}
	holder.refused = &Refusal{Own: !other, Sent: holder.sent}
	s.interrupt()
	s.interrupt = nil
}

// hasHadTurnTooLong keeps a request that makes many calls to a slow site from holding up another agent all that time.
func (c *Claim) hasHadTurnTooLong() bool {
	p := c.pool
	if p.turn != c || c.sent || time.Since(p.turnSince) < c.Patience {
		return false
	}
	return slices.ContainsFunc(p.waiters, func(w *waiter) bool { return w.claim.share != c.share })
}

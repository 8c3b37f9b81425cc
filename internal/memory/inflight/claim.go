package inflight

import (
	"context"
	"slices"
	"sync/atomic"
	"time"
)

// Claim is what one request holds of a pool. It counts only between Open and Close, and a nil one never does.
// It is for one goroutine at a time.
type Claim struct {
	// Copies is how many times over the request's door holds each byte that it takes.
	Copies int64
	// Patience bounds each wait for room, until a write has been sent.
	Patience time.Duration
	// BodyUnread is set until the request's body has been read, and is called for each wait
	// in that time. It returns nil if the request may not wait.
	BodyUnread func() (done func())

	pool            *Pool
	agent           string
	hasTurn, closed atomic.Bool

	// The pool's mutex guards the rest.
	share *share
	held  int64
	// refused is set by a failure, after which the request gets no more room.
	refused *Refusal
	// asked is set once the request has gone to the site, where it may hold a slot and locks.
	asked bool
	sent  bool
	stall stall
}

type claimKey struct{}

// In returns a context whose reading is counted in the claim.
func (c *Claim) In(ctx context.Context) context.Context { return context.WithValue(ctx, claimKey{}, c) }

// From returns a context's claim, or nil.
func From(ctx context.Context) *Claim {
	c, _ := ctx.Value(claimKey{}).(*Claim)
	return c
}

func (c *Claim) counts() bool { return c != nil && c.pool != nil && !c.closed.Load() }

// Open starts the count with what the request holds already. It does not wait, since waiting
// would hold that much uncounted. Close the claim even if Open fails.
func (c *Claim) Open(p *Pool, agent string, bytes int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.pool, c.agent, c.share = p, agent, p.shareOf(agent)
	if c.share.used > 0 && !p.fits(c.share, bytes, bytes) {
		c.refused = &Refusal{Own: true}
		return c.refused
	}
	p.count(c, bytes)
	return nil
}

// Agent returns the name that the claim was opened with, or "".
func (c *Claim) Agent() string {
	if c == nil {
		return ""
	}
	return c.agent
}

// Close gives everything back.
func (c *Claim) Close() {
	if c.counts() {
		c.closed.Store(true)
		c.keep(0)
	}
}

// Held returns what the claim holds, for Keep.
func (c *Claim) Held() int64 {
	if !c.counts() {
		return 0
	}
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	return c.held
}

// Keep makes the claim hold exactly so many bytes, which exist already. It ends one part of
// a request, such as a message of a batch, and gives up the turn if the rest fits without it.
func (c *Claim) Keep(bytes int64) {
	if c.counts() {
		c.keep(bytes)
	}
}

func (c *Claim) keep(bytes int64) {
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count(c, bytes-c.held)
	c.sent = false
	if c.refused != nil {
		c.refused = &Refusal{Own: c.refused.Own}
	}
	if p.turn == c && (bytes == 0 || p.fits(c.share, bytes, bytes)) {
		p.setTurn(nil)
	}
	p.handOut()
}

// Cover makes the claim hold at least so many bytes, which exist already. The agent's next requests pay for any excess.
func (c *Claim) Cover(bytes int64) {
	if !c.counts() {
		return
	}
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.pool.count(c, max(bytes-c.held, 0))
}

// Err returns a [*Refusal] once the request has failed to get room, or has been interrupted.
func (c *Claim) Err() error {
	if !c.counts() {
		return nil
	}
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	if c.refused == nil {
		return nil
	}
	return c.refused
}

// Asking tells the claim that the request is about to go to the site. After a write it is served
// before its agent's other requests, and waits for as long as its context allows.
// It returns a [*Refusal] if the request has had the turn for too long to ask anything more.
func (c *Claim) Asking(writes bool) error {
	if !c.counts() {
		return nil
	}
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	if c.hasHadTurnTooLong() {
		c.refused = &Refusal{}
		return c.refused
	}
	c.asked = true
	c.sent = c.sent || writes
	return nil
}

// urgency puts first the requests that have cost the site most.
func (c *Claim) urgency() int {
	switch {
	case c.sent:
		return 2
	case c.asked:
		return 1
	}
	return 0
}

// Take waits until there is room for so many bytes more. Its error is a [*Refusal].
func (c *Claim) Take(ctx context.Context, bytes int64) error {
	if !c.counts() {
		return nil
	}
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.refused != nil && !c.sent {
		return c.refused
	}
	bytes *= c.Copies
	if p.grant(c, bytes) || c.wait(ctx, bytes) {
		return nil
	}
	c.refused = p.refusal(c)
	return c.refused
}

// wait is called with the pool's mutex held, and lets go of it meanwhile.
func (c *Claim) wait(ctx context.Context, bytes int64) (granted bool) {
	p := c.pool
	w := &waiter{claim: c, bytes: bytes, since: time.Now(), granted: make(chan struct{})}
	p.waiters = append(p.waiters, w)
	p.mu.Unlock()
	c.await(ctx, w)
	p.mu.Lock()
	place := slices.Index(p.waiters, w)
	if place >= 0 {
		p.waiters = slices.Delete(p.waiters, place, place+1)
	}
	return place < 0
}

func (c *Claim) await(ctx context.Context, w *waiter) {
	if c.BodyUnread != nil && !c.asked {
		done := c.BodyUnread()
		if done == nil {
			return
		}
		defer done()
	}
	var outOfPatience <-chan time.Time
	if !c.sent {
		outOfPatience = time.After(c.Patience)
	}
	for {
		select {
		case <-w.granted:
			return
		case <-ctx.Done():
			return
		case <-outOfPatience:
			return
		case <-time.After(stallCheck):
			c.pool.interruptFor(w)
		}
	}
}

// Package inflight keeps the one count of the memory that requests under way hold: their
// bodies, the site's replies, and the copies that are made of both.
//
// Requests share a [Pool], of which an agent may take only part of what is free, so that another
// always finds room. A request that outgrows its agent's share needs the turn, which lets one
// request at a time grow as far as the limits on bodies and replies allow. The holder of the turn
// never waits for memory, and is interrupted if it keeps others waiting for a cause of its own.
// So no two requests wait for each other.
package inflight

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

const (
	// smallClaim is the most that an ordinary call holds.
	smallClaim = 1 << 20
	// An agent may hold this many times what it leaves free. Small claims may go further,
	// so that they pass while the same agent's large ones wait.
	smallShare, largeShare = 4, 1
)

// Pool is safe for concurrent use. Call Resize first.
type Pool struct {
	mu         sync.Mutex
	size, used int64
	agents     map[string]*share
	// turn is the claim that is counted apart from used, or nil. turns counts those that there have been.
	turn      *Claim
	turnSince time.Time
	turns     int64
	waiters   []*waiter
}

// share is one agent's part of the pool.
type share struct {
	used     int64
	lastTurn int64
}

type waiter struct {
	claim   *Claim
	bytes   int64
	since   time.Time
	granted chan struct{}
}

// Resize sets the bytes that requests share.
func (p *Pool) Resize(size int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size = size
	p.handOut()
}

func (p *Pool) shareOf(agent string) *share {
	if p.agents[agent] == nil {
		if p.agents == nil {
			p.agents = map[string]*share{}
		}
		p.agents[agent] = new(share)
	}
	return p.agents[agent]
}

// fits reports whether an agent's share has room for more bytes, of a claim that then holds total.
func (p *Pool) fits(s *share, bytes, total int64) bool {
	times := int64(largeShare)
	if total <= smallClaim {
		times = smallShare
	}
	return s.used+bytes <= times*(p.size-p.used-bytes)
}

// count adds to what a claim holds, or takes from it.
func (p *Pool) count(c *Claim, bytes int64) {
	c.held += bytes
	if p.turn != c {
		p.used += bytes
		c.share.used += bytes
	}
}

// setTurn moves a claim's bytes out of the shared count, and those of the turn's last holder back in.
func (p *Pool) setTurn(c *Claim) {
	if old := p.turn; old != nil {
		old.hasTurn.Store(false)
		p.used += old.held
		old.share.used += old.held
	}
	p.turn = c
	if c == nil {
		return
	}
	c.hasTurn.Store(true)
	p.used -= c.held
	c.share.used -= c.held
	p.turnSince = time.Now()
	p.turns++
	c.share.lastTurn = p.turns
}

// grant gives a claim more if it can. The turn is free only while nobody waits.
func (p *Pool) grant(c *Claim, bytes int64) bool {
	if p.turn != c && !p.fits(c.share, bytes, c.held+bytes) {
		if p.turn != nil {
			return false
		}
		p.setTurn(c)
	}
	p.count(c, bytes)
	return true
}

// handOut serves every waiter that it can. Agents get the turn in rotation.
func (p *Pool) handOut() {
	slices.SortStableFunc(p.waiters, func(a, b *waiter) int {
		return cmp.Or(cmp.Compare(a.claim.share.lastTurn, b.claim.share.lastTurn), cmp.Compare(b.claim.urgency(), a.claim.urgency()))
	})
	p.waiters = slices.DeleteFunc(p.waiters, func(w *waiter) bool {
		granted := p.grant(w.claim, w.bytes)
		if granted {
			close(w.granted)
		}
		return granted
	})
}

// refusal blames the agent unless it waited for another agent's request.
func (p *Pool) refusal(c *Claim) *Refusal {
	return &Refusal{Own: p.turn == nil || p.turn.share == c.share, Sent: c.sent}
}

// Refusal is the error of a request that found no room.
type Refusal struct {
	// Own is set when the agent's own requests are in the way.
	Own bool
	// Sent is set when the request has sent a write to the site.
	Sent bool
}

func (r *Refusal) Error() string {
	if r.Own {
		return "This agent's requests under way hold as much of the gateway's memory as they may (limits.in_flight)."
	}
	return "The gateway's memory is taken by other large requests (limits.in_flight)."
}

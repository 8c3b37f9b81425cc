package site

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"wp-agent-gateway/ceilingmap"
)

const (
	describeTimeout = 10 * time.Second
	// minRefresh keeps calls to unknown routes from making the site describe itself without end.
	minRefresh = 2 * time.Second
)

// described holds the site's latest description, and the attempt to get a newer one.
type described struct {
	latest atomic.Pointer[attempt]

	mu      sync.Mutex
	running *attempt
	started time.Time
}

type attempt struct {
	done  chan struct{}
	began time.Time
	rules *ceilingmap.Map
	err   error
}

func (d *described) forget() { d.latest.Store(nil) }

// Map returns the rules for the site as it last described itself. Past
// limits.site_refresh a new description is fetched in the background, and past
// twice that the caller waits for it.
func (c *Client) Map(ctx context.Context) (*ceilingmap.Map, error) {
	if latest := c.described.latest.Load(); latest != nil {
		age := time.Since(latest.began)
		if age < 2*c.limits.SiteRefresh {
			if age > c.limits.SiteRefresh {
				c.refresh(minRefresh)
			}
			return latest.rules, nil
		}
	}
	return c.refresh(0).wait(ctx)
}

// FreshMap is Map for a call whose route the description lacks, and the site may have gained.
func (c *Client) FreshMap(ctx context.Context) (*ceilingmap.Map, error) {
	if running := c.refresh(minRefresh); running != nil {
		return running.wait(ctx)
	}
	return c.Map(ctx)
}

// refresh returns the running attempt, or starts one unless the last began within gap.
func (c *Client) refresh(gap time.Duration) *attempt {
	d := &c.described
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running != nil || time.Since(d.started) < gap {
		return d.running
	}
	a := &attempt{done: make(chan struct{}), began: time.Now()}
	d.running, d.started = a, a.began
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), describeTimeout)
		defer cancel()
		if a.rules, a.err = c.describe(ctx); a.err == nil {
			d.latest.Store(a)
		} else if fault, ok := errors.AsType[*Fault](asLookup(a.err)); ok && fault.TimedOut && ctx.Err() != nil {
			fault.Cause, fault.Remedy = "it did not describe itself within "+describeTimeout.String(), "Find out why the site is slow."
		}
		d.mu.Lock()
		d.running = nil
		d.mu.Unlock()
		close(a.done)
	}()
	return a
}

func (a *attempt) wait(ctx context.Context) (*ceilingmap.Map, error) {
	select {
	case <-a.done:
		return a.rules, a.err
	case <-ctx.Done():
		return nil, transportFault(ctx.Err())
	}
}

package account

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/wp/site"
)

const (
	// minDescribeTime is allowed for a description even if one call gets less, since it takes about ten.
	minDescribeTime = 10 * time.Second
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
func (a *Account) Map(ctx context.Context) (*ceilingmap.Map, error) {
	if latest := a.described.latest.Load(); latest != nil {
		age := time.Since(latest.began)
		if age < 2*a.site.refreshAfter {
			if age > a.site.refreshAfter {
				a.refresh(minRefresh)
			}
			return latest.rules, nil
		}
	}
	return a.refresh(0).wait(ctx)
}

// Known returns the latest description however old it is, or nil. It asks nothing.
func (a *Account) Known() *ceilingmap.Map {
	if latest := a.described.latest.Load(); latest != nil {
		return latest.rules
	}
	return nil
}

// FreshMap is Map for a call whose route the description lacks, and the site may have gained.
func (a *Account) FreshMap(ctx context.Context) (*ceilingmap.Map, error) {
	if running := a.refresh(minRefresh); running != nil {
		return running.wait(ctx)
	}
	return a.Map(ctx)
}

// refresh returns the running attempt, or starts one unless the last began within gap.
func (a *Account) refresh(gap time.Duration) *attempt {
	d := &a.described
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running != nil || time.Since(d.started) < gap {
		return d.running
	}
	next := &attempt{done: make(chan struct{}), began: time.Now()}
	d.running, d.started = next, next.began
	go func() {
		next.rules, next.err = a.describeInTime()
		if next.err == nil {
			d.latest.Store(next)
		}
		d.mu.Lock()
		d.running = nil
		d.mu.Unlock()
		close(next.done)
	}()
	return next
}

// describeInTime has a context of its own, because several calls may be waiting for the result.
func (a *Account) describeInTime() (*ceilingmap.Map, error) {
	ctx, cancel := context.WithTimeout(context.Background(), a.site.describeWithin)
	defer cancel()
	d, err := a.describe(ctx, false)
	if fault, ok := errors.AsType[*site.Fault](err); ok {
		fault.Effect = site.NotSent
		if fault.TimedOut && ctx.Err() != nil {
			fault.Cause, fault.Remedy = "it did not describe itself within "+a.site.describeWithin.String(), "Find out why the site is slow, or raise limits.site_timeout."
		}
	}
	if err != nil {
		return nil, err
	}
	return a.site.mapOf(d)
}

func (a *attempt) wait(ctx context.Context) (*ceilingmap.Map, error) {
	select {
	case <-a.done:
		return a.rules, a.err
	case <-ctx.Done():
		return nil, site.TransportFault(ctx.Err())
	}
}

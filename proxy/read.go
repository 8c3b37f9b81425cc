package proxy

import (
	"context"
	"sync/atomic"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/disk"
	"wp-agent-gateway/wprest"
)

// read is step 2.
func (g *Gateway) read(ctx context.Context, x *exchange) (err error) {
	if x.call, err = x.read(); err != nil {
		return err
	}
	x.atEnd(x.call.Close)
	if x.adapter != nil {
		x.adapter.server = x.serverAt(x.call.Route)
	}
	if err := g.refuseSecrets(x); err != nil {
		x.path = "[redacted]"
		return err
	}
	if x.atAdapter() {
		if err := x.translate(ctx); err != nil {
			return err
		}
	}
	calls := []*wprest.Call{x.call}
	if x.call.IsBatch() {
		x.door = audit.Batch
		if calls, err = x.call.Items(x.setup.limits); err != nil {
			return err
		}
	}
	for _, call := range calls {
		x.items = append(x.items, &item{call: call})
	}
	return nil
}

// readLimits bounds the agent's uploads under way too, since they share a disk with the audit log.
func (g *Gateway) readLimits(x *exchange) wprest.Limits {
	limits := x.setup.limits
	limits.SpoolDir = g.state.Dir
	var total *atomic.Int64
	var own int64
	limits.Spool = func(bytes int) error {
		if total == nil {
			counter, _ := g.spooled.LoadOrStore(x.agent.Name, new(atomic.Int64))
			total = counter.(*atomic.Int64)
			x.atEnd(func() { total.Add(-own) })
		}
		if own += int64(bytes); total.Add(int64(bytes)) > 2*limits.Upload {
			return refuse(enforce.RateLimited, "This agent's uploads under way are larger than %d bytes together (twice limits.upload).", 2*limits.Upload)
		}
		if total.Load() > disk.SpaceOf(g.state.Dir).Share() {
			return refuse(enforce.Unavailable, "The gateway's disk is full for this agent, whose uploads under way may take a quarter of the free space.")
		}
		return nil
	}
	return limits
}

package proxy

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/internal/console"
)

// every runs work at an interval until ctx ends.
func every(ctx context.Context, interval time.Duration, work func(now time.Time)) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			work(now)
		}
	}
}

// sweep removes from the store what has outlived its use, and keeps the console's chart current.
func (g *Gateway) sweep(ctx context.Context) {
	every(ctx, time.Minute, func(now time.Time) {
		if err := errors.Join(g.state.Store.Sweep(ctx, now), console.Tally(ctx, g.state, now), g.countCommandsWrites(ctx)); err != nil && ctx.Err() == nil {
			g.options.Logger.Warn("housekeeping failed", "cause", err)
		}
	})
}

package proxy

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/internal/report/activity"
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
		g.state.KeepReserve()
		if err := errors.Join(g.sweepStore(ctx, now), activity.Tally(ctx, g.state, now), g.pipeline.CountCommandsWrites(ctx)); err != nil && ctx.Err() == nil {
			g.options.Logger.Warn("housekeeping failed", "cause", err)
		}
	})
}

func (g *Gateway) sweepStore(ctx context.Context, now time.Time) error {
	if err := g.state.Store.NoteTime(ctx, now); err != nil {
		return err
	}
	trusted, err := g.state.Store.TrustedTime(ctx, now)
	if err != nil {
		return err
	}
	if doubted := trusted.Before(now); !g.clockDoubted.Swap(doubted) && doubted {
		g.options.Logger.Warn("the clock has leapt ahead, or the gateway was stopped for long; what has expired since is kept for a day more", "since", trusted)
	}
	return g.state.Store.Sweep(ctx, trusted)
}

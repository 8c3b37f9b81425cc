package proxy

import (
	"context"
	"time"

	"wp-agent-gateway/internal/console"
)

const lastShareTimeout = 3 * time.Second

// shareActivity keeps the other replicas' consoles up to date with this one's audit log.
func (g *Gateway) shareActivity(ctx context.Context) {
	for g.state.Replicated {
		select {
		case <-ctx.Done():
			return
		case <-time.After(console.ShareEvery):
			_ = console.Tally(ctx, g.state, time.Now()) // sweep logs a failure that lasts
		}
	}
}

// shareLastActivity is for a replica that may never start again. If it does, it makes up for a failure here.
func (g *Gateway) shareLastActivity() {
	if !g.state.Replicated {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lastShareTimeout)
	defer cancel()
	if err := console.Tally(ctx, g.state, time.Now()); err != nil {
		g.options.Logger.Warn("the last calls could not be shared with the other replicas' consoles", "cause", err)
	}
}

package proxy

import (
	"context"
	"time"

	"wp-agent-gateway/internal/report/activity"
)

const (
	lastShareTimeout = 3 * time.Second
	outageCheck      = 100 * time.Millisecond
)

// logOutages says when the gateway starts and stops refusing calls for want of its database.
func (g *Gateway) logOutages(ctx context.Context) {
	var lost bool
	every(ctx, outageCheck, func(time.Time) {
		err := g.state.Tokens.Err()
		if err != nil && !lost {
			g.options.Logger.Error("the database cannot be read; calls are refused until it can", "cause", err)
		} else if err == nil && lost {
			g.options.Logger.Info("the database answers again")
		}
		lost = err != nil
	})
}

// shareActivity keeps the other replicas' consoles up to date with this one's audit log.
func (g *Gateway) shareActivity(ctx context.Context) {
	for g.state.Replicated {
		select {
		case <-ctx.Done():
			return
		case <-time.After(activity.ShareEvery):
			_ = activity.Tally(ctx, g.state, time.Now()) // sweep logs a failure that lasts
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
	if err := activity.Tally(ctx, g.state, time.Now()); err != nil {
		g.options.Logger.Warn("the last calls could not be shared with the other replicas' consoles", "cause", err)
	}
}

package pipeline

import (
	"context"
	"time"
)

// stopwatch tells a request's own time from its waits for the site.
type stopwatch struct {
	began  time.Time
	onSite time.Duration
}

type stopwatchKey struct{}

func (s *stopwatch) start(ctx context.Context) context.Context {
	s.began = time.Now()
	return context.WithValue(ctx, stopwatchKey{}, s)
}

// waitForSite counts the time until done is called as the site's.
func waitForSite(ctx context.Context) (done func()) {
	s, began := ctx.Value(stopwatchKey{}).(*stopwatch), time.Now()
	return func() { s.onSite += time.Since(began) }
}

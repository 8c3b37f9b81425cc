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

// siteWait is a time that counts as the site's, until its end.
type siteWait struct {
	watch *stopwatch
	began time.Duration
}

func waitForSite(ctx context.Context) siteWait {
	watch := ctx.Value(stopwatchKey{}).(*stopwatch)
	return siteWait{watch, time.Since(watch.began)}
}

func (w siteWait) end() { w.watch.onSite += time.Since(w.watch.began) - w.began }

package proxy

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// callLines is how many lines about single calls the process's log takes at once. After those it takes one a minute.
const callLines = 100

// callLog passes on to its handler only so many of the lines that have a request_id, since a
// caller in a loop can cause those without end. The audit log has each call all the same.
type callLog struct {
	slog.Handler
	limit   *rate.Limiter
	omitted *atomic.Int64
}

func limitCallLines(log *slog.Logger) *slog.Logger {
	return slog.New(callLog{log.Handler(), rate.NewLimiter(rate.Every(time.Minute), callLines), new(atomic.Int64)})
}

func (l callLog) Handle(ctx context.Context, line slog.Record) error {
	aboutCall := false
	for attr := range line.Attrs {
		aboutCall = aboutCall || attr.Key == "request_id"
	}
	if !aboutCall {
		return l.Handler.Handle(ctx, line)
	}
	if !l.limit.Allow() {
		l.omitted.Add(1)
		return nil
	}
	if omitted := l.omitted.Swap(0); omitted > 0 {
		line = line.Clone()
		line.Add("lines_omitted", omitted)
	}
	return l.Handler.Handle(ctx, line)
}

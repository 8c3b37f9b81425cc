package server

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"wp-agent-gateway/config"
)

// pollInterval lets a change be seen twice, and applied, well within a second.
const pollInterval = 200 * time.Millisecond

// configWatch tells when to reload.
type configWatch struct {
	sources config.Sources
	hangups chan os.Signal
	// applied is the digest at the last reload, and seen that at the last poll.
	applied, seen string
}

// watchConfig starts from the files as they are now. Call it before loading, so that no change is missed.
func watchConfig(path string) *configWatch {
	w := &configWatch{sources: config.Sources{Path: path}, hangups: make(chan os.Signal, 1)}
	signal.Notify(w.hangups, syscall.SIGHUP)
	w.applied = w.sources.Digest()
	w.seen = w.applied
	return w
}

// wait returns true when it is time to reload, and false when ctx ends.
func (w *configWatch) wait(ctx context.Context) bool {
	polls := time.Tick(pollInterval)
	for {
		select {
		case <-ctx.Done():
			return false
		case <-w.hangups:
			w.applied = w.sources.Digest()
			return true
		case <-polls:
			if w.changeIsComplete() {
				return true
			}
		}
	}
}

// changeIsComplete wants new content twice running: half a file can be valid, and lack a deny.
func (w *configWatch) changeIsComplete() bool {
	before := w.seen
	w.seen = w.sources.Digest()
	if w.seen != before || w.seen == w.applied {
		return false
	}
	w.applied = w.seen
	return true
}

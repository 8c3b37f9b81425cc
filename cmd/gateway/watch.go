package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// pollInterval lets a change be seen twice, and applied, well within a second.
const pollInterval = 200 * time.Millisecond

// configWatch tells when to reload. It compares the file's content, since a swapped
// symbolic link or a restored copy can leave the size and the time as they were.
type configWatch struct {
	path    string
	hangups chan os.Signal
	// applied is the content at the last reload, and seen that at the last poll.
	applied, seen string
}

// watchConfig starts from the file as it is now. Call it before loading, so that no change is missed.
func watchConfig(path string) *configWatch {
	w := &configWatch{path: path, hangups: make(chan os.Signal, 1)}
	signal.Notify(w.hangups, syscall.SIGHUP)
	w.applied = w.read()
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
			w.applied = w.read()
			return true
		case <-polls:
			if w.settledOnChange() {
				return true
			}
		}
	}
}

// settledOnChange wants new content twice running: half a file can be valid, and lack a deny.
func (w *configWatch) settledOnChange() bool {
	before := w.seen
	if w.seen = w.read(); w.seen != before || w.seen == w.applied {
		return false
	}
	w.applied = w.seen
	return true
}

// read gives "" for a file that cannot be read, and leaves naming the cause to the reload.
func (w *configWatch) read() string {
	if info, err := os.Stat(w.path); err != nil || !info.Mode().IsRegular() {
		return "" // reading a pipe would use it up
	}
	content, _ := os.ReadFile(w.path)
	return string(content)
}

package console

import (
	"context"
	"time"
)

const heartbeat = 500 * time.Millisecond

// start runs work that the browser's leaving must not stop, and closes the channel after it.
func (c *console) start(work func()) <-chan struct{} {
	done := make(chan struct{})
	c.Go(func() {
		defer close(done)
		work()
	})
	return done
}

// finishes reports whether done is closed within that time.
func finishes(done <-chan struct{}, within time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(within):
		return false
	}
}

// supervise runs work until it ends or the process stops, whatever becomes of ctx, and calls beat meanwhile.
func (c *console) supervise(ctx context.Context, beat func(), work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	for done := c.start(func() { work(ctx) }); !finishes(done, heartbeat); beat() {
		if c.Stopping() {
			cancel()
		}
	}
}

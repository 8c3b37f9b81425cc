package keylock

import (
	"context"
	"fmt"
	"sync"
	"time"

	"wp-agent-gateway/internal/memory/inflight"
)

const (
	firstPause   = 2 * time.Millisecond
	longestPause = 50 * time.Millisecond
)

// Keeper grants each name to one process at a time, and takes it back when that process ends.
type Keeper interface {
	// TryLock returns nil if another process has the name.
	TryLock(ctx context.Context, name string) (Grant, error)
}

// Grant is one name that a Keeper has granted.
type Grant interface {
	// Check fails if another process may have the name by now.
	Check() error
	Release()
}

// Shared is Locks for all the processes that have one Keeper.
type Shared struct {
	// Keeper is nil for a process that changes nothing, and so need keep no other out.
	Keeper Keeper
	local  Locks // queues this process's callers, so that only one of them polls
}

// Held is locks that have been taken together.
type Held struct {
	// Unlock does nothing when it is called again.
	Unlock func()
	grants []Grant
}

// Check fails if a lock has been lost, as happens when a database restarts. Call it before a step that cannot be taken back.
func (h *Held) Check() error {
	for _, grant := range h.grants {
		if err := grant.Check(); err != nil {
			return fmt.Errorf("keep a lock: %w", err)
		}
	}
	return nil
}

// Lock is Hold for a caller that does not check.
func (s *Shared) Lock(ctx context.Context, names ...string) (unlock func(), err error) {
	held, err := s.Hold(ctx, names...)
	if err != nil {
		return nil, err
	}
	return held.Unlock, nil
}

// Hold takes all the named locks, in an order that cannot deadlock, or none. ctx bounds only the wait.
// A request that holds much memory stops waiting if the lock's holder may be waiting for that.
func (s *Shared) Hold(ctx context.Context, names ...string) (*Held, error) {
	ctx, end := inflight.Queue(ctx)
	held, err := s.hold(ctx, names)
	if interrupted := end(); err != nil && interrupted != nil {
		return nil, interrupted
	}
	return held, err
}

func (s *Shared) hold(ctx context.Context, names []string) (*Held, error) {
	unlockLocal, err := s.local.Lock(ctx, names...)
	if err != nil {
		return nil, err
	}
	held := new(Held)
	held.Unlock = sync.OnceFunc(func() {
		for _, grant := range held.grants {
			grant.Release()
		}
		unlockLocal()
	})
	if s.Keeper == nil {
		return held, nil
	}
	for _, name := range inOrder(names) {
		grant, err := s.await(ctx, name)
		if err != nil {
			held.Unlock()
			return nil, fmt.Errorf("take a lock: %w", err)
		}
		held.grants = append(held.grants, grant)
	}
	return held, nil
}

func (s *Shared) await(ctx context.Context, name string) (Grant, error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if grant, err := s.Keeper.TryLock(ctx, name); grant != nil || err != nil {
			return grant, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Package keylock has one lock for each name, and keeps only those in use.
//
// Names are taken in sorted order, all or none, so callers that take theirs together
// cannot deadlock. [Locks] serves one process. [Shared] serves all that have one
// [Keeper], and a lock of theirs ends with the process that holds it.
package keylock

import (
	"context"
	"slices"
	"sync"
)

// Locks is ready to use as its zero value.
type Locks struct {
	mu    sync.Mutex
	inUse map[string]*lock
}

type lock struct {
	held  chan struct{}
	users int
}

// Lock takes all the named locks, in an order that cannot deadlock, or none.
// Calling unlock again does nothing.
func (l *Locks) Lock(ctx context.Context, names ...string) (unlock func(), err error) {
	var taken []string
	unlock = func() {
		for _, name := range taken {
			left := l.leave(name)
			<-left.held
		}
		taken = nil
	}
	for _, name := range inOrder(names) {
		joined := l.join(name)
		select {
		case joined.held <- struct{}{}:
			taken = append(taken, name)
		case <-ctx.Done():
			l.leave(name)
			unlock()
			return nil, ctx.Err()
		}
	}
	return unlock, nil
}

func inOrder(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (l *Locks) join(name string) *lock {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inUse == nil {
		l.inUse = map[string]*lock{}
	}
	if l.inUse[name] == nil {
		l.inUse[name] = &lock{held: make(chan struct{}, 1)}
	}
	l.inUse[name].users++
	return l.inUse[name]
}

func (l *Locks) leave(name string) *lock {
	l.mu.Lock()
	defer l.mu.Unlock()
	left := l.inUse[name]
	left.users--
	if left.users == 0 {
		delete(l.inUse, name)
	}
	return left
}

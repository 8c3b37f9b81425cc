// Package mirror keeps a copy of a part of the store in memory, so that a call needs no query.
// A copy that has not been read lately is stale, and whoever relies on it must then refuse.
package mirror

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Timeout bounds one read of the store.
	Timeout = 2 * time.Second

	pollInterval = 200 * time.Millisecond
	// maxAge lets calls go on through a short outage of the store, and bounds how long a change can go unseen.
	maxAge = 5 * time.Second
	// catchUpPause spaces the reads of CatchUp, however often it is called.
	catchUpPause = 50 * time.Millisecond
)

// Mirror is safe for concurrent use.
type Mirror[T any] struct {
	read func(ctx context.Context, last T) (T, error)
	now  func() time.Time

	writing    sync.Mutex // keeps a slow refresh from replacing a newer view
	catchingUp sync.Mutex
	begun      atomic.Uint64 // counts refreshes
	current    atomic.Pointer[View[T]]
}

// View is the copy at one moment. It is shared, so nobody may change it.
type View[T any] struct {
	Value  T
	ReadAt time.Time
	// Failure is the error of the latest refresh. Value is then that of an earlier one.
	Failure error

	refresh uint64
}

// New returns a mirror that is stale until its first refresh. read may reuse parts of the last value, but must not change them.
func New[T any](now func() time.Time, read func(ctx context.Context, last T) (T, error)) *Mirror[T] {
	m := &Mirror[T]{read: read, now: now}
	m.current.Store(new(View[T]))
	return m
}

// View returns the latest view, and reports whether it is recent enough to rely on.
func (m *Mirror[T]) View() (view *View[T], fresh bool) {
	view = m.current.Load()
	return view, m.now().Sub(view.ReadAt).Abs() <= maxAge
}

// Refresh reads the store now.
func (m *Mirror[T]) Refresh(ctx context.Context) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()

	next := *m.current.Load()
	next.refresh = m.begun.Add(1)
	started := m.now()
	value, err := m.read(ctx, next.Value)
	if err == nil {
		next.Value, next.ReadAt = value, started
	}
	next.Failure = err
	m.current.Store(&next)
	return err
}

// Watch refreshes the mirror until ctx ends.
func (m *Mirror[T]) Watch(ctx context.Context) {
	ticks := time.Tick(pollInterval)
	for {
		_ = m.Refresh(ctx) // A failure that lasts makes the view stale.
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// CatchUp returns the view of a refresh that began after the call. Callers who wait together share one refresh.
func (m *Mirror[T]) CatchUp(ctx context.Context) *View[T] {
	arrived := m.begun.Load()
	m.catchingUp.Lock()
	defer m.catchingUp.Unlock()
	if m.current.Load().refresh <= arrived {
		time.Sleep(catchUpPause)
		_ = m.Refresh(context.WithoutCancel(ctx)) // The view has the failure.
	}
	return m.current.Load()
}

// Edit changes a shallow copy of the value, and puts it in force until the next refresh.
func (m *Mirror[T]) Edit(change func(*T)) {
	m.writing.Lock()
	defer m.writing.Unlock()
	next := *m.current.Load()
	change(&next.Value)
	m.current.Store(&next)
}

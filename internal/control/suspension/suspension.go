// Package suspension mirrors the store's suspensions in memory, so that a call
// needs no query. A mirror that has not been refreshed lately fails closed.
package suspension

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"wp-agent-gateway/internal/state/store"
)

const (
	pollInterval = 200 * time.Millisecond
	storeTimeout = 2 * time.Second
	maxStaleness = 5 * time.Second
)

// ErrStale means that the store has not answered lately.
var ErrStale = errors.New("suspensions could not be read lately")

// Mirror is safe for concurrent use.
type Mirror struct {
	Store *store.Store

	refreshing sync.Mutex // keeps a slow refresh from replacing a newer one
	view       atomic.Pointer[view]
}

type view struct {
	byAgent map[string]store.Suspension
	readAt  time.Time
}

// Refresh reads the store now.
func (m *Mirror) Refresh(ctx context.Context) error {
	m.refreshing.Lock()
	defer m.refreshing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	readAt := time.Now()
	byAgent, err := m.Store.Suspensions(ctx)
	if err == nil {
		m.view.Store(&view{byAgent, readAt})
	}
	return err
}

// Watch refreshes the mirror until ctx ends.
func (m *Mirror) Watch(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = m.Refresh(ctx) // Of reports a failure that lasts
		}
	}
}

// Of returns the agent's suspension, if it has one.
func (m *Mirror) Of(agent string) (suspension store.Suspension, suspended bool, err error) {
	current := m.view.Load()
	if current == nil || time.Since(current.readAt) > maxStaleness {
		return store.Suspension{}, false, ErrStale
	}
	suspension, suspended = current.byAgent[agent]
	return suspension, suspended, nil
}

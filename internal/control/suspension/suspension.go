// Package suspension says which agents are suspended, from a mirror of the store.
package suspension

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/internal/state/mirror"
	"wp-agent-gateway/internal/state/store"
)

var errStale = errors.New("suspensions could not be read lately")

type byAgent = map[string]store.Suspension

// Mirror is safe for concurrent use.
type Mirror struct{ *mirror.Mirror[byAgent] }

// New returns a Mirror whose Of fails until the first Refresh.
func New(db *store.Store) *Mirror {
	return &Mirror{mirror.New(time.Now, func(ctx context.Context, _ byAgent) (byAgent, error) { return db.Suspensions(ctx) })}
}

// Of returns the agent's suspension, if it has one. It fails if the store has not answered lately.
func (m *Mirror) Of(agent string) (suspension store.Suspension, suspended bool, err error) {
	view, fresh := m.View()
	if !fresh {
		return store.Suspension{}, false, errStale
	}
	suspension, suspended = view.Value[agent]
	return suspension, suspended, nil
}

package operator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/text/nearest"
)

// FindAgent returns the named agent, or an error that suggests another.
func FindAgent(cfg *config.Config, name string) (*config.Agent, error) {
	if agent, ok := cfg.Agents[name]; ok {
		return agent, nil
	}
	return nil, fmt.Errorf("%s has no agent named %q; %s", cfg.Path, name, nearest.Remedy(name, slices.Sorted(maps.Keys(cfg.Agents))))
}

// ListSuspensions returns the suspensions that are in force, by agent.
func (o *Operator) ListSuspensions(ctx context.Context, by Actor) (map[string]store.Suspension, error) {
	return read(ctx, o, by, "agent.list", needsStore, func(w *work) (map[string]store.Suspension, error) { return w.store.Suspensions(ctx) })
}

// Suspend stops all of an agent's calls, even on a full disk. It reports false if the agent was suspended already.
func (o *Operator) Suspend(ctx context.Context, by Actor, agent, reason string) (changed bool, err error) {
	err = o.do(ctx, by, action{
		name: "agent.suspend", needs: needsStore, urgent: true,
		unrecorded: "the suspension is in force, but its audit record could not be written",
		unsent:     "the suspension is in force, but no webhook will hear of it",
		act: func(w *work) (err error) {
			if w.controls != nil {
				// A gateway suspends as it does for a budget, which keeps the record until the log can take it.
				changed, err = w.controls.Suspend(ctx, by.Name, agent, reason)
				return err
			}
			suspension := store.Suspension{Agent: agent, By: by.Name, Reason: reason, At: time.Now()}
			changed, err = w.store.Suspend(ctx, suspension)
			if changed {
				w.recordAfter(control.SuspensionRecord(suspension))
				w.events = append(w.events, control.SuspensionEvent(suspension))
			}
			return err
		},
	})
	return changed, err
}

// Resume lifts a suspension. It reports false if there was none.
func (o *Operator) Resume(ctx context.Context, by Actor, agent string) (changed bool, err error) {
	err = o.do(ctx, by, action{name: "agent.resume", needs: needsControls, act: func(w *work) error {
		suspended, err := w.store.Suspensions(ctx)
		if err != nil {
			return err
		}
		if _, ok := suspended[agent]; !ok {
			return nil
		}
		if err := w.recordFirst(w.about(agent, audit.Record{})); err != nil {
			return err
		}
		changed, err = w.store.Resume(ctx, agent)
		return errors.Join(err, w.controls.Suspensions.Refresh(ctx))
	}})
	return changed, err
}

// Zone returns a site's time zone, which is public, or UTC if it is not known.
func (o *Operator) Zone(site string) *time.Location {
	if o.runner == nil {
		return time.UTC
	}
	return o.runner.Zone(site)
}

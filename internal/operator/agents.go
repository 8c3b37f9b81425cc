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
	"wp-agent-gateway/internal/control/budget"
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

// ListAgents returns the agents by name. A person gets those of their site if they manage it, and otherwise none.
func (o *Operator) ListAgents(ctx context.Context, by Actor) (map[string]*config.Agent, error) {
	return readChecked(ctx, o, by, "agent.list", needsControls, (*work).learnIfManages, func(w *work) (map[string]*config.Agent, error) {
		return managed(w, w.controls.Config().Agents), nil
	})
}

// AgentNames returns in order the agents by which a list can be narrowed. A person gets those of their site, if they can edit anything there.
func (o *Operator) AgentNames(ctx context.Context, by Actor) ([]string, error) {
	return readChecked(ctx, o, by, "agent.list", needsControls, (*work).learnRights, func(w *work) ([]string, error) {
		names := slices.Sorted(maps.Keys(w.controls.Config().Agents))
		if by.Person == nil {
			return names, nil
		}
		edits := w.rights.rules.EditsAnything() || w.rights.holds(manageOptions)
		return slices.DeleteFunc(names, func(name string) bool { return !edits || !w.isAtSite(name) }), nil
	})
}

// Budgets returns how much of each budget is spent, for the agents that ListAgents returns.
func (o *Operator) Budgets(ctx context.Context, by Actor, now time.Time) (map[string][]budget.Standing, error) {
	return readChecked(ctx, o, by, "agent.list", needsControls, (*work).learnIfManages, func(w *work) (_ map[string][]budget.Standing, err error) {
		all := map[string][]budget.Standing{}
		for name, agent := range managed(w, w.controls.Config().Agents) {
			if all[name], err = budget.Standings(ctx, w.store, agent, now); err != nil {
				return nil, err
			}
		}
		return all, nil
	})
}

// BudgetsOf is Budgets for one agent, for a command, which has no gateway to take the configuration from.
func (o *Operator) BudgetsOf(ctx context.Context, by Actor, agent *config.Agent, now time.Time) ([]budget.Standing, error) {
	return read(ctx, o, by, "agent.list", needsStore, func(w *work) ([]budget.Standing, error) { return budget.Standings(ctx, w.store, agent, now) })
}

// ListSuspensions returns the suspensions that are in force, by agent. A person gets those of the agents that they manage.
func (o *Operator) ListSuspensions(ctx context.Context, by Actor) (map[string]store.Suspension, error) {
	return readChecked(ctx, o, by, "agent.list", needsStore, (*work).learnIfManages, func(w *work) (map[string]store.Suspension, error) {
		all, err := w.store.Suspensions(ctx)
		return managed(w, all), err
	})
}

// Suspend stops all of an agent's calls, even on a full disk. It reports false if the agent was suspended already.
func (o *Operator) Suspend(ctx context.Context, by Actor, agent, reason string) (changed bool, err error) {
	err = o.do(ctx, by, action{
		name: "agent.suspend", needs: needsStore, urgent: true, forPeople: true,
		check:      func(w *work) error { return w.mayManageKnown(ctx, agent, "Suspending an agent") },
		unrecorded: "the suspension is in force, but its audit record could not be written",
		unsent:     "the suspension is in force, but no webhook will hear of it",
		act: func(w *work) (err error) {
			if w.controls != nil {
				// A gateway suspends as it does for a budget, which keeps the record until the log can take it.
				changed, err = w.controls.Suspend(by.in(ctx), by.Name, agent, reason)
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
	check := func(w *work) error { return w.mayManageKnown(ctx, agent, "Resuming an agent") }
	err = o.do(ctx, by, action{name: "agent.resume", needs: needsControls, forPeople: true, check: check, act: func(w *work) error {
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

package operator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator/signin"
)

// This file says which agents a person may hand to an assistant.

// ConnectableAgent is an agent that a person may hand over, with what it can do.
type ConnectableAgent struct {
	*config.Agent
	Standing Standing
}

// Connectable returns, in order of their names, the agents that a person may hand to an assistant now.
// An operator of all sites has no WordPress account, and so gets none.
func (o *Operator) Connectable(ctx context.Context, by Actor) ([]ConnectableAgent, error) {
	return readChecked(ctx, o, by, "agent.list", needsControls, (*work).learnRights, func(w *work) (offered []ConnectableAgent, _ error) {
		var fault error
		for _, agent := range w.agentsToConnect() {
			rules, err := w.mayHandOver(ctx, w.rights, agent)
			if err == nil {
				offered = append(offered, ConnectableAgent{agent, StandingOf(agent, &rules.User)})
			} else if !errors.Is(err, ErrNotAllowed) {
				fault = err
			}
		}
		// One agent that does not work must not keep a person from the others.
		if offered == nil {
			return nil, fault
		}
		return offered, nil
	})
}

// LackedToConnect says why a person may not hand over the agents that Connectable leaves out: for each, one capability
// that they lack. It names no agent, since those are not theirs to see.
func (o *Operator) LackedToConnect(ctx context.Context, by Actor) ([]string, error) {
	return readChecked(ctx, o, by, "agent.list", needsControls, (*work).learnRights, func(w *work) (lacked []string, _ error) {
		for _, agent := range w.agentsToConnect() {
			_, err := w.mayHandOver(ctx, w.rights, agent)
			if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Lacking != "" {
				lacked = append(lacked, refusal.Lacking)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(lacked))), nil
	})
}

// agentsToConnect returns, in order of their names, the agents that take connections at the person's site.
func (w *work) agentsToConnect() (found []*config.Agent) {
	agents := w.controls.Config().Agents
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		if w.by.Person != nil && agents[name].TakesConnection(w.by.Person.Site) {
			found = append(found, agents[name])
		}
	}
	return found
}

// mayConnect returns an ErrNotAllowed unless the person may hand the agent to an assistant now. Any other error means that this is not known.
func (w *work) mayConnect(ctx context.Context, person signin.Person, name string) error {
	agent := w.controls.Config().Agents[name]
	if !agent.TakesConnection(person.Site) {
		return &Refusal{Message: "This site has no such agent that an assistant can be connected to."}
	}
	w.concerns = w.about(name, w.concerns)
	r, err := w.describe(ctx, person)
	if err == nil {
		_, err = w.mayHandOver(ctx, r, agent)
	}
	return err
}

// mayHandOver checks that the person can do all that the agent can. It returns the description of the agent's user.
func (w *work) mayHandOver(ctx context.Context, r *rights, agent *config.Agent) (*ceilingmap.Map, error) {
	theirs := w.runner.Account(agent.Site, agent.User)
	if theirs == nil {
		return nil, fmt.Errorf("the configuration no longer has the user of %s", agent.Name)
	}
	rules, err := theirs.Map(ctx)
	if err != nil {
		return nil, err
	}
	acting := enforce.Subject{Principal: agent.PrincipalAs(rules.User), Observe: agent.Mode == config.Observe}
	if acting.Principal.RoleMismatch() != "" {
		return nil, fmt.Errorf(`the user of %s does not have just its role; "gateway doctor" says more`, agent.Name)
	}
	person := enforce.Person{Own: r.rules, Acting: rules}
	if d := person.DecideHandover(&acting, slices.Concat(agent.Grant, agent.GrantWithApproval)); d.Verdict != enforce.Allow {
		return nil, &Refusal{Message: d.Message, Lacking: d.Lacking}
	}
	return rules, nil
}

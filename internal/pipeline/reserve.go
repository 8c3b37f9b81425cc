package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/budget"
)

// reserve takes each write's units of the agent's budgets, and returns their ids by item. A batch takes all of its units or none.
func (p *Pipeline) reserve(ctx context.Context, j *cleared) (spends []string, err error) {
	if len(j.agent.Budgets) == 0 || !j.writes() {
		return nil, nil
	}
	var writes []budget.Write
	spends = make([]string, len(j.items))
	for i, it := range j.items {
		if it.requirement.Write {
			spends[i] = fmt.Sprint(j.ID, "/", i)
			writes = append(writes, budget.Write{ID: spends[i], Capabilities: j.ruling.Calls[i].Capabilities, Opaque: it.requirement.Opaque})
		}
	}
	// A caller that hangs up must not leave it unknown whether the units were taken.
	ctx = context.WithoutCancel(ctx)
	err = budget.Reserve(ctx, p.Controls.State.Store, j.agent.Agent, writes, time.Now())
	if exhausted, ok := errors.AsType[*budget.Exhausted](err); ok {
		return nil, p.refuseExhausted(ctx, j.resolution, exhausted)
	} else if err != nil {
		return nil, err
	}
	return spends, nil
}

func (p *Pipeline) refuseExhausted(ctx context.Context, r *resolution, exhausted *budget.Exhausted) error {
	refusal := refuse(enforce.BudgetExhausted, "The call was refused because %v.", exhausted).after(exhausted.RetryAfter)
	// A person who accepts too much has not shown that the agent is running away.
	if exhausted.Suspend && r.person == "" {
		refusal.Message += " The agent is now suspended until an operator resumes it."
		refusal.suspends = true
		if _, err := p.Controls.Suspend(ctx, control.Gateway, r.agent.Name, exhausted.Error()); err != nil {
			p.Log.Error("an agent that ran out of budget could not be suspended", "agent", r.agent.Name, "cause", err)
		}
	}
	return refusal
}

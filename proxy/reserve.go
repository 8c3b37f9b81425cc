package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/budget"
)

// reserve is step 7. A batch takes all of its units or none.
func (g *Gateway) reserve(ctx context.Context, x *exchange) error {
	if len(x.agent.Budgets) == 0 || !x.writes() {
		return nil
	}
	var writes []budget.Write
	for i, it := range x.items {
		if it.requirement.Write {
			writes = append(writes, budget.Write{ID: fmt.Sprint(x.id, "/", i), Capabilities: it.decision.Capabilities})
		}
	}
	// A caller that hangs up must not leave it unknown whether the units were taken.
	ctx = context.WithoutCancel(ctx)
	err := budget.Reserve(ctx, g.state.Store, x.agent.Agent, writes, time.Now())
	if exhausted, ok := errors.AsType[*budget.Exhausted](err); ok {
		return g.exhausted(ctx, x, exhausted)
	} else if err != nil {
		return err
	}
	for _, it := range x.items {
		if it.requirement.Write {
			it.spendID, writes = writes[0].ID, writes[1:]
		}
	}
	return nil
}

func (g *Gateway) exhausted(ctx context.Context, x *exchange, exhausted *budget.Exhausted) error {
	refused := refuse(enforce.BudgetExhausted, "The call was refused because %v.", exhausted)
	refused.retryAfter = exhausted.RetryAfter
	// A person who accepts too much has not shown that the agent is running away.
	if exhausted.Suspend && x.operator == "" {
		refused.message += " The agent is now suspended until an operator resumes it."
		if _, err := g.controls.Suspend(ctx, control.Gateway, x.agent.Name, exhausted.Error()); err != nil {
			g.options.Logger.Error("an agent that ran out of budget could not be suspended", "agent", x.agent.Name, "cause", err)
		}
	}
	return refused
}

package control

import (
	"context"
	"time"

	"wp-agent-gateway/internal/control/budget"
	"wp-agent-gateway/internal/report/metrics"
)

const (
	// shortLived is the longest lifetime of a token whose expiry is routine, and worth no alert.
	shortLived = 7 * 24 * time.Hour
	// expiredLately keeps an alert from ending at the moment when the agent is cut off.
	expiredLately = 24 * time.Hour
)

// Gauges reads each configured agent's figures from the store, for a scrape.
func (c *Controls) Gauges(ctx context.Context) ([]metrics.Agent, error) {
	suspended, err := c.State.Store.Suspensions(ctx)
	if err != nil {
		return nil, err
	}
	pending, err := c.Approvals.Pending(ctx)
	if err != nil {
		return nil, err
	}
	expiries, err := c.State.Store.FirstExpiries(ctx, time.Now().Add(-expiredLately), shortLived)
	if err != nil {
		return nil, err
	}
	waiting, oldest := map[string]int{}, map[string]time.Time{}
	for _, a := range pending {
		waiting[a.Agent]++
		if waiting[a.Agent] == 1 {
			oldest[a.Agent] = a.CreatedAt
		}
	}
	var agents []metrics.Agent
	for name, settings := range c.Config().Agents {
		agent := metrics.Agent{Site: settings.Site, Name: name, Pending: waiting[name], OldestPending: oldest[name], BudgetLeft: map[[2]string]int{}}
		_, agent.Suspended = suspended[name]
		agent.TokenExpiry = expiries[name]
		standings, err := budget.Standings(ctx, c.State.Store, settings, time.Now())
		if err != nil {
			return nil, err
		}
		for _, s := range standings {
			if left, seen := agent.BudgetLeft[[2]string{s.Capability, s.Per}]; !seen || s.Remaining < left {
				agent.BudgetLeft[[2]string{s.Capability, s.Per}] = s.Remaining
			}
		}
		agents = append(agents, agent)
	}
	return agents, nil
}

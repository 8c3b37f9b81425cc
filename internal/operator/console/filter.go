package console

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/report/activity"
)

// decisions are in the order that the chart stacks them.
func decisions() []string {
	return []string{string(audit.Allow), string(audit.Hold), string(audit.Deny)}
}

// filter is what a listing is narrowed to, and the choices that its form offers.
type filter struct {
	Agent, Decision string
	// Period is zero for all time.
	Period activity.Period
	Since  time.Time

	Agents  []string
	Periods []activity.Period
}

// filterOf takes any agent's name, since records and changes outlive their agent.
func (c *console) filterOf(r *request, form url.Values, defaultPeriod string) (filter, error) {
	agents, err := c.Operator.AgentNames(r.Context(), r.actor)
	if err != nil {
		return filter{}, err
	}
	f := filter{Agent: form.Get("agent"), Decision: form.Get("decision"), Agents: agents, Periods: activity.Periods()}
	if f.Agent != "" && !slices.Contains(f.Agents, f.Agent) {
		f.Agents = append(f.Agents, f.Agent)
	}
	if f.Decision != "" && !slices.Contains(decisions(), f.Decision) {
		return f, badInput("There is no decision %q. Choose allow, hold or deny.", f.Decision)
	}
	name := cmp.Or(form.Get("since"), defaultPeriod)
	if i := slices.IndexFunc(f.Periods, func(p activity.Period) bool { return p.Name == name }); i >= 0 {
		f.Period, f.Since = f.Periods[i], c.Now().Add(-f.Periods[i].Length())
	} else if name != "" {
		return f, badInput("There is no period %q. Choose 1h, 24h, 7d or 30d.", name)
	}
	return f, nil
}

package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Agent is what the store says of one agent.
type Agent struct {
	Site, Name    string
	Suspended     bool
	Pending       int
	OldestPending time.Time
	// TokenExpiry is zero for an agent with no long-lived token.
	TokenExpiry time.Time
	// BudgetLeft is keyed by capability and window.
	BudgetLeft map[[2]string]int
}

// Watch has each scrape ask for the agents' standing, which other processes change too.
func (m *Metrics) Watch(read func(context.Context) ([]Agent, error)) {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"site", "agent"}, labels...), nil)
	}
	m.registry.MustRegister(&agents{
		read:      read,
		suspended: describe("gateway_agent_suspended", "1 while the agent is suspended."),
		pending:   describe("gateway_approvals_pending", "Calls that wait for a person."),
		waited:    describe("gateway_approval_oldest_age_seconds", "How long the oldest of them has waited, or 0."),
		expiry:    describe("gateway_token_expiry_timestamp_seconds", "When the first of the agent's long-lived tokens expires, in Unix time, or 0."),
		left:      describe("gateway_budget_remaining", "Writes that a budget has room for.", "capability", "per"),
	})
}

type agents struct {
	read                                     func(context.Context) ([]Agent, error)
	suspended, pending, waited, expiry, left *prometheus.Desc
}

func (a *agents) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{a.suspended, a.pending, a.waited, a.expiry, a.left} {
		out <- desc
	}
}

// Collect leaves its series out when the store fails, so that the others still get through.
func (a *agents) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	all, _ := a.read(ctx)
	for _, agent := range all {
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{agent.Site, agent.Name}, labels...)...)
		}
		var waited, expiry float64
		if !agent.TokenExpiry.IsZero() {
			expiry = float64(agent.TokenExpiry.Unix())
		}
		if agent.Pending > 0 {
			waited = time.Since(agent.OldestPending).Seconds()
		}
		out <- flag(a.suspended, agent.Suspended, agent.Site, agent.Name)
		gauge(a.pending, float64(agent.Pending))
		gauge(a.waited, waited)
		gauge(a.expiry, expiry)
		for budget, left := range agent.BudgetLeft {
			gauge(a.left, float64(left), budget[0], budget[1])
		}
	}
}

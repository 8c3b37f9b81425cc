package proxy

import (
	"context"
	"slices"
	"strings"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/disk"
	"wp-agent-gateway/internal/report/metrics"
	"wp-agent-gateway/internal/state/store"
)

// declareSeries starts each series that an alert uses at zero, so that its first event is an increase.
func (g *Gateway) declareSeries(cfg *config.Config) {
	for name := range cfg.Sites {
		g.metrics.DeclareSite(name, string(enforce.SiteUnavailable), string(enforce.SiteMisbehaved))
	}
	g.metrics.Declare("", "", string(audit.Deny), string(enforce.PrincipalUnavailable))
	observing := map[[2]string]bool{}
	for name, agent := range cfg.Agents {
		g.metrics.DeclareWrites(agent.Site, name)
		g.metrics.AuditCounted(agent.Site, name, 0)
		g.metrics.Declare(agent.Site, name, string(audit.Allow))
		g.metrics.Declare(agent.Site, name, string(audit.Hold), string(enforce.ApprovalRequired))
		g.metrics.Declare(agent.Site, name, string(audit.Deny),
			string(enforce.CapabilityNotPermitted), string(enforce.ToolNotPermitted), string(enforce.Unmapped), string(enforce.NeverAllowed),
			string(enforce.PolicyDenied), string(enforce.ApprovalRejected), string(enforce.AmbiguousRequest),
			string(enforce.BudgetExhausted), string(enforce.RateLimited), string(enforce.AgentSuspended))
		observing[[2]string{agent.Site, name}] = agent.Mode == config.Observe
		if agent.Mode == config.Observe {
			g.metrics.DeclareObserved(agent.Site, name, string(enforce.CapabilityNotPermitted), string(enforce.ToolNotPermitted), string(enforce.Unmapped))
		}
	}
	g.metrics.Observing(observing)
}

// countWrites counts what a budget would: each of an agent's writes that took effect, or may have.
func (g *Gateway) countWrites(x *exchange, refused *refusal) {
	if !x.forwarded || x.door == audit.Operator {
		return
	}
	for _, it := range x.items {
		if !it.requirement.Write || x.fateOf(it, refused) == notRun {
			continue
		}
		w := store.UncountedWrite{Site: x.agent.Site, Agent: x.agent.Name, Publishes: slices.ContainsFunc(it.decision.Capabilities, isPublishing)}
		if !g.options.Visiting {
			g.metrics.Write(w.Site, w.Agent, w.Publishes)
		} else if err := g.state.Store.AddUncountedWrite(context.Background(), w); err != nil {
			g.options.Logger.Warn("a write will be missing from the metrics", "request_id", x.id, "cause", err)
		}
	}
}

// countCommandsWrites takes over the writes that gateway approvals accept has made.
func (g *Gateway) countCommandsWrites(ctx context.Context) error {
	writes, err := g.state.Store.TakeUncountedWrites(ctx)
	for _, w := range writes {
		g.metrics.Write(w.Site, w.Agent, w.Publishes)
	}
	return err
}

func isPublishing(capability string) bool { return strings.HasPrefix(capability, "publish_") }

func (g *Gateway) health() metrics.Health {
	h := metrics.Health{Ready: g.unready() == nil, AuditFailing: g.audit.Err() != nil}
	h.Disks = map[string]disk.Space{"state": disk.SpaceOf(g.state.Dir), "audit": disk.SpaceOf(g.state.AuditDir)}
	h.Down, h.Rejected = g.setup.Load().accounts.Health()
	return h
}

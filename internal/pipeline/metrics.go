package pipeline

import (
	"context"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/report/metrics"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/wp/site"
)

// declareSeries starts each series that an alert uses at zero, so that its first event is an increase.
func (p *Pipeline) declareSeries(cfg *config.Config) {
	m := p.Metrics
	for name := range cfg.Sites {
		m.DeclareSite(name, string(enforce.SiteUnavailable), string(enforce.SiteMisbehaved))
	}
	m.Declare("", "", string(audit.Deny), string(enforce.PrincipalUnavailable))
	observing := map[[2]string]bool{}
	for name, agent := range cfg.Agents {
		m.DeclareWrites(agent.Site, name)
		m.AuditCounted(agent.Site, name, 0)
		m.Declare(agent.Site, name, string(audit.Allow))
		m.Declare(agent.Site, name, string(audit.Hold), string(enforce.ApprovalRequired))
		m.Declare(agent.Site, name, string(audit.Deny),
			string(enforce.CapabilityNotPermitted), string(enforce.ToolNotPermitted), string(enforce.Unmapped), string(enforce.NeverAllowed),
			string(enforce.PolicyDenied), string(enforce.ApprovalRejected), string(enforce.AmbiguousRequest),
			string(enforce.BudgetExhausted), string(enforce.RateLimited), string(enforce.AgentSuspended))
		observing[[2]string{agent.Site, name}] = agent.Mode == config.Observe
		if agent.Mode == config.Observe {
			m.DeclareObserved(agent.Site, name, string(enforce.CapabilityNotPermitted), string(enforce.ToolNotPermitted), string(enforce.Unmapped))
		}
	}
	m.Observing(observing)
}

// count adds a finished request to the metrics. onlyCounted is set if the audit log kept a count in place of its records.
func (p *Pipeline) count(f *findings, refusal *Refusal, records []audit.Record, onlyCounted bool) {
	var siteName, agent string
	var calls *metrics.Calls
	if f.caller != nil {
		siteName, agent, calls = f.caller.agent.Site, f.caller.agent.Name, f.caller.agent.seriesIn(p.Metrics)
	}
	for i := range records {
		record := &records[i]
		if calls != nil && record.Decision == audit.Allow && record.Reason == "" {
			calls.Allowed()
		} else {
			p.Metrics.Decision(siteName, agent, string(record.Decision), record.Reason)
		}
		if record.Observed {
			p.Metrics.Observed(siteName, agent, record.Reason)
		}
	}
	if f.caller == nil {
		return
	}
	if onlyCounted {
		p.Metrics.AuditCounted(siteName, agent, len(records))
	}
	if f.forwarded() && !f.request.isUndo() {
		p.countWrites(f)
	}
	calls.OwnTime(time.Since(f.watch.began) - f.watch.onSite)
	if f.forwarded() {
		calls.SiteTime(f.watch.onSite)
	}
	if refusal != nil && refusal.blamesSite {
		p.Metrics.SiteError(siteName, string(refusal.Reason))
	}
}

func (a *agent) seriesIn(m *metrics.Metrics) *metrics.Calls {
	if a.series.Load() == nil {
		a.series.Store(m.CallsOf(a.Site, a.Name, string(audit.Allow)))
	}
	return a.series.Load()
}

// countWrites counts what a budget would: each of an agent's writes that took effect, or may have.
func (p *Pipeline) countWrites(f *findings) {
	for i, o := range f.answer.outcomes {
		if o.effect < site.Ran {
			continue
		}
		w := store.UncountedWrite{Site: f.caller.agent.Site, Agent: f.caller.agent.Name, Publishes: slices.ContainsFunc(f.decision(i).Capabilities, isPublishing)}
		if !p.Unscraped {
			p.Metrics.Write(w.Site, w.Agent, w.Publishes)
		} else if err := p.Controls.State.Store.AddUncountedWrite(context.Background(), w); err != nil {
			p.Log.Warn("a write will be missing from the metrics", "request_id", f.request.ID, "cause", err)
		}
	}
}

// CountCommandsWrites takes over the writes that an unscraped process, such as gateway approvals accept, has made.
func (p *Pipeline) CountCommandsWrites(ctx context.Context) error {
	writes, err := p.Controls.State.Store.TakeUncountedWrites(ctx)
	for _, w := range writes {
		p.Metrics.Write(w.Site, w.Agent, w.Publishes)
	}
	return err
}

func isPublishing(capability string) bool { return strings.HasPrefix(capability, "publish_") }

package proxy

import (
	"context"
	"net/http"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
)

// recordRunning is step 8.
func (g *Gateway) recordRunning(ctx context.Context, x *exchange) error {
	if !x.writes() {
		return nil
	}
	if err := g.keepBefore(ctx, x); err != nil {
		return err
	}
	if err := x.checkLocks(); err != nil {
		return err
	}
	if err := x.expectCrash(ctx); err != nil {
		return err
	}
	records := x.records()
	for i := range records {
		records[i].Phase = audit.Running
	}
	x.withholdMarkup(records)
	if g.audit.Commit(records...) != nil {
		return errAudit()
	}
	return nil
}

// record ends step 10. It returns the refusal to send, which is a new one if a
// call that changed nothing cannot be recorded.
func (g *Gateway) record(x *exchange, refused *refusal) *refusal {
	// A forwarded write has its running record, and its caller must learn the outcome.
	needsRecord := (!x.forwarded || !x.writes()) && !shutsOut(refused)
	if needsRecord && g.audit.Err() != nil {
		refused = errAudit()
	}
	x.withholdSecrets(refused)
	records := x.records()
	for i := range records {
		x.addOutcome(&records[i], i, refused)
		g.count(records[i])
	}
	x.withholdMarkup(records)
	counted, err := g.audit.AppendCall(records...)
	if x.agent != nil {
		if counted {
			g.metrics.AuditCounted(x.agent.Site, x.agent.Name, len(records))
		}
		g.countWrites(x, refused)
		g.metrics.OwnTime(x.agent.Site, time.Since(x.start)-x.siteTime)
		if x.forwarded {
			g.metrics.SiteTime(x.agent.Site, x.siteTime)
		}
		if refused != nil && refused.fault != nil {
			g.metrics.SiteError(x.agent.Site, string(refused.reason))
		}
	}
	if err != nil && needsRecord {
		return errAudit()
	}
	return refused
}

func (g *Gateway) count(record audit.Record) {
	var agent string
	if record.Principal != nil {
		agent = record.Principal.AgentID
	}
	g.metrics.Decision(record.Site, agent, string(record.Decision), record.Reason)
	if record.Observed {
		g.metrics.Observed(record.Site, agent, record.Reason)
	}
}

// records describes each call as allowed, with no outcome yet.
func (x *exchange) records() []audit.Record {
	base := audit.Record{
		RequestID: x.id, Decision: audit.Allow, Door: x.door, Method: x.method, Route: x.path,
		Principal: x.principal(), RemoteAddr: x.remoteAddr, Operator: x.operator, ApprovalID: x.approvalID,
		DurationMS: float64(time.Since(x.start).Microseconds()) / 1000,
	}
	if x.agent != nil {
		base.Site, base.TokenID = x.agent.Site, x.token.ID
	}
	if x.via != nil {
		base.Tool = x.via.Name
	}
	if x.atAdapter() {
		base.Door = audit.MCP
	}
	noteObserved(&base, x.offer)
	if len(x.items) == 0 {
		return []audit.Record{base}
	}
	records := make([]audit.Record, len(x.items))
	protected := x.protectedItems()
	for i, it := range x.items {
		record := base
		record.Method, record.Route, record.AbilityName = it.call.Method, it.call.Route, it.abilityName()
		record.RequiredCapabilities = it.decision.Capabilities
		record.Parameters = x.loggedParameters(it, protected[i])
		record.Write = it.requirement != nil && it.requirement.Write
		if c := x.carrier; c != nil && c.Ability == "" {
			// It is judged as a read of the list of abilities, which would say nothing of it here.
			record.Method, record.Route, record.Parameters = x.method, c.Route, encode(map[string]string{"method": c.Method})
		}
		if x.isBatch() {
			record.Item = i + 1
		}
		noteObserved(&record, it.decision)
		records[i] = record
	}
	return records
}

// noteObserved keeps the first reason for which the call would have been refused.
func noteObserved(record *audit.Record, d enforce.Decision) {
	if d.Observed != "" && !record.Observed {
		record.Observed, record.Reason, record.Detail = true, string(d.Observed), d.Message
	}
}

func (x *exchange) addOutcome(record *audit.Record, i int, refused *refusal) {
	if refused == nil {
		record.Status = x.reply.Status
		if x.repeats != "" {
			record.Reason, record.Detail = "repeated", "Answered with the result of request "+x.repeats+"."
		}
		if x.forwarded {
			record.Phase, record.Status = x.outcomeOf(x.items[i])
		}
		return
	}
	record.Status, record.Reason, record.Detail, record.Observed = refused.status, string(refused.reason), refused.message, false
	switch {
	case refused.unknown:
		record.Phase = audit.Unknown
	case refused.reason == enforce.ApprovalRequired:
		record.Decision = audit.Hold
	case x.forwarded && (refused.fault != nil || refused.reason == enforce.CallerLeft || x.writes()):
		record.Phase = audit.Error
	default:
		record.Decision = audit.Deny
		// An item that is refused for a reason of its own keeps that.
		if i < len(x.items) && i != refused.item && x.items[i].decision.Verdict == enforce.Deny && x.items[i].decision.Reason != "" {
			record.Reason, record.Detail = string(x.items[i].decision.Reason), x.items[i].decision.Message
		}
	}
}

// outcomeOf reads the site's status for the item, or for its whole batch if that has none for it.
func (x *exchange) outcomeOf(it *item) (audit.Phase, int) {
	status := x.reply.Status
	if it.reply != nil {
		status = it.reply.Status
	}
	switch {
	case status >= http.StatusInternalServerError && it.requirement.Write && (it.leftTrace || !failedBeforeSaving(x.session.Map, it.call, it.raw)):
		return audit.Unknown, status // PHP may have died half way
	case status >= http.StatusBadRequest || it.reply == nil:
		return audit.Error, status
	}
	return audit.Success, status
}

func (x *exchange) principal() *audit.Principal {
	if x.agent == nil {
		return nil
	}
	return &audit.Principal{AgentID: x.agent.Name, AuthSource: string(x.agent.AuthSource), ActingUserID: x.agent.account.UserID()}
}

func (it *item) abilityName() string {
	if it.requirement == nil || it.requirement.Tool == nil {
		return ""
	}
	return it.requirement.Tool.Name
}

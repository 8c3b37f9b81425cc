package pipeline

import (
	"context"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/site"
)

// recorded is a cleared request whose writes are on record.
type recorded struct{ *cleared }

// recordRunning returns once the request's writes are in the journal and the log. The records show all the findings so far.
func (p *Pipeline) recordRunning(ctx context.Context, c *cleared, f *findings) (recorded, error) {
	if !c.writes() {
		return recorded{c}, nil
	}
	records := f.records(f.label(), ending{}, func(record *audit.Record, _ int) { record.Phase = audit.Running })
	// The store and the log each have a disk to wait for, so they wait together.
	stored := make(chan error, 1)
	go func() { stored <- p.storeRunning(ctx, f) }()
	logErr := p.Controls.Audit.Commit(records...)
	if err := <-stored; err != nil {
		return recorded{}, err
	}
	if logErr != nil {
		return recorded{}, errAudit()
	}
	return recorded{c}, nil
}

// storeRunning stores what an undo and a repeat need if the gateway dies during the write.
func (p *Pipeline) storeRunning(ctx context.Context, f *findings) error {
	if err := p.journal(ctx, f.changes, f.cleared.Config().Undo.Keep); err != nil {
		return err
	}
	if err := checkLocks(f); err != nil {
		return err
	}
	return expectCrash(ctx, f)
}

// record writes how a request ended. It returns the refusal to send, which is a new one if a
// call that changed nothing cannot be recorded.
func (p *Pipeline) record(f *findings, e ending) *Refusal {
	// A forwarded write has its running record, and its caller must learn the outcome.
	needsRecord := (!f.forwarded() || !f.writes()) && !shutsOut(e.refusal)
	setup, label := p.Setup(), f.label()
	if f.caller != nil {
		setup = f.caller.setup
	}
	withholdSecrets(setup.secrets, &label, e.refusal)
	if needsRecord && p.Controls.Audit.Err() != nil {
		e.refusal = errAudit()
	}
	records := f.records(label, e, func(record *audit.Record, i int) { f.addOutcome(record, i, e) })
	counted, err := p.Controls.Audit.AppendCall(records...)
	p.count(f, e.refusal, records, counted)
	if err != nil && needsRecord {
		return errAudit()
	}
	return e.refusal
}

// shutsOut is true for the refusal of a bad token or a suspended agent. It stands
// while the log cannot be written, since trying again later would not help.
func shutsOut(r *Refusal) bool {
	return r != nil && (r.Reason == enforce.PrincipalUnavailable || r.Reason == enforce.AgentSuspended)
}

func (f *findings) label() Label { return labelOf(f.request, f.caller, f.isBatch()) }

func labelOf(request *Request, caller *Caller, isBatch bool) Label {
	label := request.Label
	if isBatch {
		label.Door = audit.Batch
	}
	if request.Unwrapper != nil && caller != nil {
		label = request.Unwrapper.Relabel(caller, label)
	}
	return label
}

// records describes each call as allowed, and lets complete add its phase or its outcome.
func (f *findings) records(label Label, e ending, complete func(record *audit.Record, item int)) []audit.Record {
	base := audit.Record{
		RequestID: f.request.ID, Decision: audit.Allow, Door: label.Door, Method: label.Method, Route: label.Path,
		Principal: f.caller.principal(), RemoteAddr: label.RemoteAddr, ForwardedFor: label.ForwardedFor,
		Operator: f.request.person, OperatorUserID: f.request.personID, ApprovalID: f.approvalID(e),
		DurationMS: float64(time.Since(f.watch.began).Microseconds()) / 1000,
	}
	if f.caller != nil {
		base.Site, base.TokenID = f.caller.agent.Site, f.caller.token.ID
		if c := f.caller.token.Connection; c != nil {
			base.ConnectedBy = c.Login
		}
	}
	if f.request.tool != nil {
		base.Tool = f.request.tool.Via.Name
	}
	if f.judgement != nil {
		noteObserved(&base, f.judgement.ruling.Offer)
	}
	items := f.items()
	if len(items) == 0 {
		records := []audit.Record{base}
		complete(&records[0], 0)
		return records
	}

	records, protected := make([]audit.Record, len(items)), f.protectedItems(items)
	for i, it := range items {
		record, decision := &records[i], f.decision(i)
		*record = base
		record.Method, record.Route, record.AbilityName = it.call.Method, it.call.Route, it.abilityName()
		record.RequiredCapabilities, record.Policy = decision.Capabilities, decision.Policy
		record.Parameters = f.loggedParameters(it, protected[i])
		record.Write = it.requirement != nil && it.requirement.Write
		// A message that runs nothing is judged as a read of the list of abilities, which would say nothing of it here.
		if channel := f.submission.channel; channel != nil && channel.Message() != nil {
			record.Method, record.Route, record.Parameters = label.Method, channel.Route(), channel.Message()
		}
		if f.isBatch() {
			record.Item = f.request.itemNumber(i)
		}
		noteObserved(record, decision)
		complete(record, i)
		if slices.Contains(protected, true) {
			withholdMarkup(record)
		}
	}
	return records
}

// noteObserved keeps the first reason for which the call would have been refused.
func noteObserved(record *audit.Record, d enforce.Decision) {
	if d.Observed != "" && !record.Observed {
		record.Observed, record.Reason, record.Detail = true, string(d.Observed), d.Message
		record.Lacking = lackingOf(d.Lacks)
	}
}

// lackingOf joins what a call lacks, and what the tool that made it does. It returns nil if that is nothing.
func lackingOf(all ...enforce.Lacks) *audit.Lacking {
	var joined audit.Lacking
	join := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	for _, lacks := range all {
		joined.Ceiling, joined.Token, joined.User = join(joined.Ceiling, lacks.Ceiling), join(joined.Token, lacks.Token), join(joined.User, lacks.User)
	}
	if len(joined.Ceiling)+len(joined.Token)+len(joined.User) == 0 {
		return nil
	}
	return &joined
}

func (f *findings) addOutcome(record *audit.Record, i int, e ending) {
	refusal := e.refusal
	if refusal == nil {
		record.Status = e.reply.Status
		if e.replay != nil {
			record.Reason, record.Detail = "repeated", e.replay.Error()
		}
		if f.forwarded() {
			record.Phase, record.Status = f.answer.outcomes[i].phase(), f.answer.outcomes[i].status
		}
		return
	}
	record.Status, record.Reason, record.Detail, record.Observed = refusal.Status, string(refusal.Reason), refusal.Message, false
	switch {
	case refusal.Effect == site.MayHaveRun:
		record.Phase = audit.Unknown
	case refusal.Reason == enforce.ApprovalRequired:
		record.Decision = audit.Hold
	case f.forwarded() && (refusal.blamesSite || refusal.Reason == enforce.CallerLeft || f.writes()):
		record.Phase = audit.Error
	default:
		record.Decision, record.Lacking = audit.Deny, lackingOf(f.decision(i).Lacks)
		if i == refusal.item {
			record.Lacking = lackingOf(f.decision(i).Lacks, refusal.lacks)
		}
		// An item that is refused for a reason of its own keeps that.
		if own := f.decision(i); i != refusal.item && own.Verdict == enforce.Deny && own.Reason != "" {
			record.Reason, record.Detail = string(own.Reason), own.Message
		}
	}
}

func (o outcome) phase() audit.Phase {
	switch {
	case o.status >= http.StatusInternalServerError && o.effect == site.MayHaveRun:
		return audit.Unknown // PHP may have died half way.
	case o.status >= http.StatusBadRequest || o.reply == nil:
		return audit.Error
	}
	return audit.Success
}

// principal is nil for a nil caller.
func (c *Caller) principal() *audit.Principal {
	if c == nil {
		return nil
	}
	return &audit.Principal{AgentID: c.agent.Name, AuthSource: string(c.agent.AuthSource), ActingUserID: c.agent.account.UserID()}
}

package pipeline

import (
	"net/http"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/wp/site"
)

// emitEvents tells the webhooks of an agent's finished call.
func (p *Pipeline) emitEvents(f *findings, e ending) {
	if f.caller == nil || len(f.caller.Config().Webhooks) == 0 {
		return
	}
	agent := f.caller.agent
	base := events.Event{Site: agent.Site, Agent: agent.Name, RequestID: f.request.ID, ApprovalID: f.approvalID(e), Operator: f.request.person}
	for i, c := range f.changes {
		if c == nil || !f.forwarded() {
			continue
		}
		event := base
		event.Kind, event.Summary, event.Outcome = events.Executed, agent.Name+" ran: "+c.Summary, string(c.Outcome)
		if f.answer.outcomes[i].effect < site.Ran {
			event.Outcome = "error"
		}
		p.Controls.Events.Emit(event)
	}
	if e.refusal == nil || f.request.isUndo() || !e.refusal.deniesAgent() {
		return
	}
	base.Kind, base.Summary, base.Reason = events.Denied, agent.Name+" was refused: "+e.refusal.Message, string(e.refusal.Reason)
	if e.refusal.Reason == enforce.BudgetExhausted {
		base.Kind = events.BudgetExhausted
	}
	p.Controls.Events.Emit(base)
}

// deniesAgent is false for a fault, a hold, and an acceptance that came second.
func (r *Refusal) deniesAgent() bool {
	return r.Status < http.StatusInternalServerError && r.Reason != enforce.ApprovalRequired && r.Reason != enforce.ApprovalClosed && r.Reason != enforce.CallerLeft
}

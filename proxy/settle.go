package proxy

import (
	"context"
	"errors"
	"net/http"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/report/events"
)

// fate is whether a write took effect.
type fate int

const (
	notRun fate = iota
	ran
	mayHaveRun
)

func (x *exchange) fateOf(it *item, refused *refusal) fate {
	switch {
	case !x.forwarded:
		return notRun
	case refused != nil && (refused.unknown || x.reply != nil || it.raw != nil):
		return mayHaveRun // no answer, or one that could not be passed on
	case refused != nil:
		return notRun
	}
	_, status := x.outcomeOf(it)
	switch {
	case it.reply == nil && status < http.StatusInternalServerError:
		return notRun // its batch was refused whole
	case status < http.StatusBadRequest:
		return ran
	case it.leftTrace:
		return mayHaveRun
	case x.refusedOutright(it) && status != http.StatusInternalServerError, failedBeforeSaving(x.session.Map, it.call, it.raw):
		return notRun
	}
	return mayHaveRun
}

// settle gives back the budget of each write that surely failed, and journals the others.
func (g *Gateway) settle(ctx context.Context, x *exchange, refused *refusal) {
	seen := sightings{}
	for _, it := range x.items {
		if x.forwarded && it.requirement.Write && x.fateOf(it, refused) == ran {
			x.reportOverwrite(ctx, it)
		}
		if it.spendID == "" && it.change == nil {
			continue
		}
		var err error
		if x.forwarded && refused == nil && x.fateOf(it, nil) == notRun {
			x.checkRefusal(ctx, it, seen)
		}
		fate := x.fateOf(it, refused)
		if it.spendID != "" && fate == notRun {
			err = g.state.Store.Refund(ctx, it.spendID)
		}
		if it.change != nil {
			err = errors.Join(err, g.keepAfter(ctx, x, it, fate, seen))
		}
		if err != nil {
			g.options.Logger.Error("a write's budget or change could not be settled", "request_id", x.id, "cause", err)
		}
	}
}

// tell sends the events of an agent's finished call.
func (g *Gateway) tell(x *exchange, refused *refusal) {
	if x.agent == nil || len(x.setup.config.Webhooks) == 0 {
		return
	}
	event := events.Event{Site: x.agent.Site, Agent: x.agent.Name, RequestID: x.id, ApprovalID: x.approvalID, Operator: x.operator}
	for _, it := range x.items {
		if it.change != nil && x.forwarded {
			event.Kind, event.Summary, event.Outcome = events.Executed, x.agent.Name+" ran: "+it.change.Summary, string(it.change.Outcome)
			if x.fateOf(it, refused) == notRun {
				event.Outcome = "error"
			}
			g.controls.Events.Emit(event)
		}
	}
	if refused == nil || !x.deniesAgent(refused) {
		return
	}
	event.Kind, event.Summary, event.Reason, event.Outcome = events.Denied, x.agent.Name+" was refused: "+refused.message, string(refused.reason), ""
	if refused.reason == enforce.BudgetExhausted {
		event.Kind = events.BudgetExhausted
	}
	g.controls.Events.Emit(event)
}

// deniesAgent is false for a fault, a hold, an undo, and an accept that came second.
func (x *exchange) deniesAgent(refused *refusal) bool {
	isUndo := x.operator != "" && x.accepted == nil
	return refused.status < http.StatusInternalServerError && !isUndo &&
		refused.reason != enforce.ApprovalRequired && refused.reason != enforce.ApprovalClosed && refused.reason != enforce.CallerLeft
}

package proxy

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/approval"
	"wp-agent-gateway/internal/events"
	"wp-agent-gateway/internal/repeat"
	"wp-agent-gateway/internal/snapshot"
	"wp-agent-gateway/wprest"
)

// hold is step 6. A batch is held whole.
func (g *Gateway) hold(ctx context.Context, x *exchange) error {
	if x.operator != "" {
		return g.confirm(ctx, x)
	}
	at := slices.IndexFunc(x.items, func(it *item) bool { return it.decision.Verdict != enforce.Allow })
	if at < 0 {
		return nil
	}
	if x.fingerprint == "" {
		x.fingerprint = repeat.Fingerprint(x.call, x.token.Only)
	}
	pending, err := g.recallApproval(ctx, x)
	if err != nil || x.repeats != "" {
		return err
	}
	held, err := x.prepareHold(ctx)
	if err == nil && pending != nil {
		pending, err = g.keepIfSound(ctx, pending, held)
	}
	if err == nil && pending == nil {
		pending, err = g.enqueue(ctx, x, held, x.items[at].decision.Message)
	}
	if err != nil {
		return err
	}
	refused := denial(x, at)
	x.approvalID, refused.approval = pending.ID, x.viewOf(pending, &held.AgentPreview)
	return refused
}

func (g *Gateway) enqueue(ctx context.Context, x *exchange, held *approval.Held, why string) (*approval.Approval, error) {
	a, isNew, err := g.desk.Approvals.Hold(ctx, x.setup.config, x.agent.Name, x.fingerprint, approval.Heading{
		Site: x.agent.Site, ActingUserID: x.subject.Principal.ActingUserID, TokenID: x.token.ID, RequestID: x.id,
		Door: x.door, Method: x.call.Method, Route: x.call.Route, Summary: held.Preview.Summary, Why: why,
	}, held)
	if errors.Is(err, approval.ErrFull) {
		refused := refuse(enforce.RateLimited, "The call needs approval, and was not held because %v.", err)
		refused.retryAfter = time.Minute
		return nil, refused
	}
	if isNew && err == nil {
		g.desk.Events.Emit(events.Event{Kind: events.Held, Site: a.Site, Agent: a.Agent, Summary: a.Agent + " asks for approval: " + a.Summary, RequestID: x.id, ApprovalID: a.ID})
	}
	return a, err
}

// keepIfSound voids a pending approval that could no longer be accepted, so that the retry gets a new one.
func (g *Gateway) keepIfSound(ctx context.Context, pending *approval.Approval, now *approval.Held) (*approval.Approval, error) {
	then, err := g.desk.Approvals.Held(ctx, pending.ID)
	if err != nil {
		return nil, err
	}
	why := errObjectChanged().message
	if _, err := g.heldToken(ctx, pending); errors.Is(err, authn.ErrUnavailable) {
		return nil, errStore()
	} else if err != nil {
		why = "Its token is no longer valid."
	} else if slices.EqualFunc(then.Stored, now.Stored, snapshot.Untouched) {
		return pending, nil
	}
	if err := g.desk.Approvals.End(ctx, pending.ID, approval.Void, "gateway", why); errors.Is(err, approval.ErrDecided) {
		return pending, nil // someone has just decided it, and the next retry learns how
	} else if err != nil {
		return nil, err
	}
	return nil, nil
}

func (x *exchange) prepareHold(ctx context.Context) (*approval.Held, error) {
	held := &approval.Held{Call: x.call, Base: x.base}
	var forOperator, forAgent []approval.Preview
	for _, it := range x.items {
		stored, err := x.storedOf(ctx, it)
		sight := approval.SeesNothing
		if err == nil && stored != nil {
			sight, err = x.sightOf(ctx, it.subject)
		}
		if err != nil {
			return nil, err
		}
		operator, agent := approval.Previews(x.writeOf(it), stored, sight)
		held.Stored, forOperator, forAgent = append(held.Stored, stored), append(forOperator, operator), append(forAgent, agent)
	}
	if held.Preview, held.AgentPreview = forOperator[0], forAgent[0]; x.isBatch() {
		held.Preview, held.AgentPreview = approval.Batch(forOperator), approval.Batch(forAgent)
	}
	return held, nil
}

// sightOf asks how much of the object the agent could read for itself.
func (x *exchange) sightOf(ctx context.Context, subject *snapshot.Subject) (sight approval.Sight, err error) {
	mayRead := func(call *wprest.Call) bool {
		return x.subject.Decide(call, x.session.Foresee(call)).Verdict == enforce.Allow
	}
	err = x.session.Settle(ctx, func() {
		switch {
		case mayRead(subject.Lookup()):
			sight = approval.SeesFields
		case mayRead(&wprest.Call{Method: http.MethodGet, Route: subject.Route}):
			sight = approval.SeesTitle
		default:
			sight = approval.SeesNothing
		}
	})
	return sight, err
}

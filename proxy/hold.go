package proxy

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// hold is step 6. A batch is held whole.
func (g *Gateway) hold(ctx context.Context, x *exchange) error {
	if x.operator != "" {
		return g.confirm(ctx, x)
	}
	at := slices.IndexFunc(x.items, func(it *item) bool { return it.decision.Verdict != enforce.Allow })
	if at < 0 {
		return g.supersede(ctx, x)
	}
	held, err := x.prepareHold(ctx)
	if err != nil {
		return err
	}
	pending, err := g.pendingUnless(ctx, x, func(a *approval.Approval) (string, error) { return g.whyStale(ctx, x, a, held) })
	if err != nil || x.repeats != "" {
		return err
	}
	if pending == nil {
		if err := g.recallRejection(ctx, x); err != nil {
			return err
		}
		if pending, err = g.enqueue(ctx, x, held, x.items[at].decision.Message); err != nil {
			return err
		}
	}
	refused := denial(x, at)
	x.approvalID, refused.approval = pending.ID, x.viewOf(pending, &held.AgentPreview)
	return refused
}

// supersede keeps a write that needs approval no longer from running both now and on a person's word.
func (g *Gateway) supersede(ctx context.Context, x *exchange) error {
	if !x.writes() {
		return nil
	}
	_, err := g.pendingUnless(ctx, x, func(*approval.Approval) (string, error) {
		return "The agent sent the call again when it no longer needed approval.", nil
	})
	if err != nil || x.repeats != "" {
		return err
	}
	return g.recallRejection(ctx, x)
}

// pendingUnless returns the call's pending approval, or voids it if whyVoid gives a reason.
// One that a person has decided while the call was being judged answers the call.
func (g *Gateway) pendingUnless(ctx context.Context, x *exchange, whyVoid func(*approval.Approval) (string, error)) (*approval.Approval, error) {
	for {
		pending, err := g.recallApproval(ctx, x)
		if err != nil || pending == nil {
			return nil, err
		}
		why, err := whyVoid(pending)
		if err != nil || why == "" {
			return pending, err
		}
		if err := g.controls.Void(ctx, pending, why); !errors.Is(err, approval.ErrDecided) {
			return nil, errors.Join(err, g.controls.Approvals.Shrink(ctx, pending.ID))
		}
	}
}

// whyStale says why a pending approval could no longer be accepted, or "".
func (g *Gateway) whyStale(ctx context.Context, x *exchange, pending *approval.Approval, now *approval.Held) (string, error) {
	if _, err := g.heldToken(ctx, pending); errors.Is(err, authn.ErrUnavailable) {
		return "", errStore()
	} else if err != nil {
		return "Its token is no longer valid.", nil
	}
	then, err := g.controls.Approvals.Held(ctx, pending.ID)
	if err != nil {
		return "", err
	}
	return x.whyChanged(pending, then, now.Stored, now.Lost), nil
}

// whyChanged says what is no longer as an approval's preview saw it, or "".
func (x *exchange) whyChanged(a *approval.Approval, then *approval.Held, stored []*snapshot.Snapshot, lost []int) string {
	switch {
	case a.Site != x.agent.Site || a.ActingUserID != x.subject.Principal.ActingUserID:
		return "The agent's site or user has been changed since the preview."
	case !slices.EqualFunc(then.Stored, stored, snapshot.Untouched):
		return "The object has been changed since the preview."
	}
	for i, previewed := range then.Lost {
		if lost[i] > previewed {
			return "More would be deleted with the object than the preview said."
		}
	}
	return ""
}

func (g *Gateway) enqueue(ctx context.Context, x *exchange, held *approval.Held, why string) (*approval.Approval, error) {
	deed := g.deedOf(x, x.items...)
	held.Extras = deed.Extras
	a, isNew, err := g.controls.Approvals.Hold(ctx, x.setup.config, x.agent.Name, x.fingerprint, deed.ID, approval.Heading{
		Site: x.agent.Site, ActingUserID: x.subject.Principal.ActingUserID, TokenID: x.token.ID, RequestID: x.id,
		Door: x.door, Method: x.call.Method, Route: x.call.Route, Summary: held.Preview.Summary, Why: why,
	}, held)
	if errors.Is(err, approval.ErrTooLarge) {
		return nil, refuse(enforce.TooLarge, "The call needs approval, and was not held because %v.", err)
	} else if errors.Is(err, approval.ErrFull) {
		refused := refuse(enforce.RateLimited, "The call needs approval, and was not held because %v.", err)
		refused.retryAfter = time.Minute
		return nil, refused
	}
	if isNew && err == nil {
		g.controls.Events.Emit(events.Event{Kind: events.Held, Site: a.Site, Agent: a.Agent, Summary: a.Agent + " asks for approval: " + a.Summary, RequestID: x.id, ApprovalID: a.ID})
	}
	return a, err
}

func (x *exchange) prepareHold(ctx context.Context) (*approval.Held, error) {
	held := &approval.Held{Call: x.call, Claims: x.token.Claims, Base: x.base, For: x.reader(), IdempotencyKey: x.idempotencyKey}
	if x.carrier != nil {
		held.Channel = encode(x.carrier)
	}
	if x.via != nil {
		held.Tool = x.via.Name
	}
	var forOperator, forAgent []approval.Preview
	// An item of a batch is compared with what the earlier ones will have left.
	foreseen := map[string]*snapshot.Snapshot{}
	for _, it := range x.items {
		stored, err := x.storedOf(ctx, it)
		sight := approval.SeesNothing
		if err == nil && stored != nil {
			sight, err = x.sightOf(ctx, it.object)
		}
		if err != nil {
			return nil, err
		}
		w := x.writeOf(it)
		before := cmp.Or(foreseen[w.Subject.Route], stored)
		operator, agent := approval.Previews(w, before, sight)
		if x.withheld {
			agent = approval.Preview{Summary: agent.Summary, Title: agent.Title, Link: agent.Link}
		}
		rule, tally, err := x.dependentsOf(ctx, it)
		if err != nil {
			return nil, err
		}
		// The counts are of what the agent may not be able to see.
		operator.Also, agent.Also = slices.Concat(tally.Lines, rule), rule
		held.Lost = append(held.Lost, tally.Lost)
		if x.isBatch() {
			operator.Call = it.call.Method + " " + it.call.Route
		}
		foreseen[w.Subject.Route] = approval.After(w, before)
		held.Stored, forOperator, forAgent = append(held.Stored, stored.Abridged()), append(forOperator, operator), append(forAgent, agent)
	}
	if held.Preview, held.AgentPreview = forOperator[0], forAgent[0]; x.isBatch() {
		held.Preview, held.AgentPreview = approval.Batch(forOperator), approval.Batch(forAgent)
	}
	return held, nil
}

// dependentsOf returns what WordPress does besides deleting the item's object, in general and on this site.
func (x *exchange) dependentsOf(ctx context.Context, it *item) (rule []string, tally approval.Tally, err error) {
	if it.requirement.Tool != nil {
		return nil, tally, nil
	}
	dependents := x.session.DependentsOf(it.call, it.requirement.Permanent)
	if dependents.Rule != "" {
		rule = []string{dependents.Rule}
	}
	defer x.waitForSite()()
	tally, err = approval.Count(ctx, x.agent.account.Client, dependents.Groups)
	return rule, tally, err
}

// sightOf asks how much of the object the agent could read for itself.
func (x *exchange) sightOf(ctx context.Context, object *snapshot.Subject) (sight approval.Sight, err error) {
	mayRead := func(call *wprest.Call) bool {
		return x.subject.Decide(call, &x.session.Foresee(call).Requirement).Verdict == enforce.Allow
	}
	err = x.session.WithFacts(ctx, func() {
		switch {
		case mayRead(object.Lookup()):
			sight = approval.SeesFields
		case mayRead(&wprest.Call{Method: http.MethodGet, Route: object.Route}):
			sight = approval.SeesTitle
		default:
			sight = approval.SeesNothing
		}
	})
	return sight, err
}

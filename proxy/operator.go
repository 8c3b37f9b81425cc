package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// operatorDoor puts the calls that a person orders on the one path.
type operatorDoor struct{ *Gateway }

// acceptance is a held call on its second way through the steps.
type acceptance struct {
	*approval.Approval
	held *approval.Held
	// record writes that the person accepted the call.
	record func() error
	// finish is set once this exchange has won the right to run it.
	finish func(approval.Status, approval.Outcome) error
}

// RunAccepted judges a held call again as its agent's, and runs it if it still stands.
// It returns an error if that leaves the approval as it was.
func (g operatorDoor) RunAccepted(ctx context.Context, operator string, a *approval.Approval, record func() error) error {
	ctx, end := g.countOperator(ctx)
	defer end()
	held, err := g.controls.Approvals.Held(ctx, a.ID)
	if err != nil {
		return err
	}
	if err := g.controls.Suspensions.Refresh(ctx); err != nil {
		return err
	}
	x := newExchange(g.setup.Load(), a.Door)
	defer x.end()
	x.operator, x.accepted, x.approvalID = operator, &acceptance{Approval: a, held: held, record: record}, a.ID
	x.base, x.method, x.path = held.Base, a.Method, a.Route
	if held.Channel != nil {
		if err := json.Unmarshal(held.Channel, &x.carrier, jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
	}
	if held.Tool != "" {
		x.via = mcp.Via(held.Tool)
	}
	x.credential = func(ctx context.Context) (*authn.Token, error) { return g.heldToken(ctx, a) }
	x.read = func() (*wprest.Call, error) { return held.Call.With(nil), nil }

	refused := g.run(ctx, x)
	status, outcome := x.approvalOutcome(refused)
	switch {
	case x.accepted.finish != nil:
		err = x.accepted.finish(status, outcome)
	case refused.reason == enforce.ApprovalClosed:
		return approval.ErrDecided
	case status == approval.Void:
		return g.controls.Approvals.End(ctx, a.ID, status, operator, outcome.Reason)
	default:
		// An upload is gone once someone else has decided, which looks like a fault here.
		if now, err := g.controls.Approvals.Get(ctx, a.ID); err == nil && !now.Waits() {
			return approval.ErrDecided
		}
	}
	if err == nil && status == approval.Accepted {
		if err := g.controls.Approvals.Condense(context.WithoutCancel(ctx), a.ID); err != nil {
			g.options.Logger.Error("an accepted call could not be condensed", "approval_id", a.ID, "cause", err)
		}
	}
	if err == nil && status == approval.Pending {
		return g.postpone(ctx, x, refused, outcome.Reason)
	}
	return err
}

// confirm is step 6 for a call that has a person's word already: the object must be the one that they saw.
func (g *Gateway) confirm(ctx context.Context, x *exchange) error {
	a := x.accepted
	if a == nil || a.finish != nil {
		return nil
	}
	var err error
	stored := make([]*snapshot.Snapshot, len(x.items))
	lost := make([]int, len(x.items))
	for i, it := range x.items {
		if stored[i], err = x.foundOf(ctx, it); err != nil {
			return err
		}
		_, tally, err := x.dependentsOf(ctx, it)
		if err != nil {
			return err
		}
		lost[i] = tally.Lost
	}
	if why := x.whyChanged(a.Approval, a.held, stored, lost); why != "" {
		return refuse(enforce.ObjectChanged, "%s", why)
	}
	if x.missedItsDate(stored, a.CreatedAt, time.Now()) {
		return refuse(enforce.ObjectChanged, "The call was to schedule a post, but its date has passed, so it would now publish it at once.")
	}
	if a.finish, err = g.controls.Approvals.Claim(ctx, a.ID, x.operator); errors.Is(err, approval.ErrDecided) {
		return refuse(enforce.ApprovalClosed, "Someone else decided this approval first.")
	}
	return err
}

// recordAcceptance comes after the budget, so that nobody is told of an acceptance that left the call pending.
func (g *Gateway) recordAcceptance(_ context.Context, x *exchange) error {
	if x.accepted != nil && x.accepted.record() != nil {
		return errAudit()
	}
	return nil
}

// missedItsDate reports whether an item that was previewed as scheduling a post would now publish it.
func (x *exchange) missedItsDate(stored []*snapshot.Snapshot, previewed, now time.Time) bool {
	foreseen := map[string]*snapshot.Snapshot{}
	for i, it := range x.items {
		w := x.writeOf(it)
		before := cmp.Or(foreseen[w.Subject.Route], stored[i])
		if w.Release(before, previewed) != "publish" && w.Release(before, now) == "publish" {
			return true
		}
		foreseen[w.Subject.Route] = approval.After(w, before)
	}
	return false
}

// exchangeFor readies an undo's call, on the credential that the change was made with.
// The operator is a person with no ceiling, so nothing of the agent's binds it.
func (g operatorDoor) exchangeFor(order undo.Order) (*exchange, error) {
	x := newExchange(g.setup.Load(), audit.Operator)
	c := order.Change
	account := x.setup.accounts.Of(c.Site, c.User)
	if account == nil {
		return nil, fmt.Errorf("the configuration no longer has the user %q of the site %q", c.User, c.Site)
	}
	x.agent = &agent{Agent: &config.Agent{Name: c.Agent, Site: c.Site, User: c.User, AuthSource: principal.User}, account: account}
	x.operator, x.token, x.guard = order.Operator, new(authn.Token), order.Guard
	x.method, x.path = order.Call.Method, order.Call.Route
	x.read = func() (*wprest.Call, error) { return order.Call.With(nil), nil }
	return x, nil
}

// Operate makes an undo's call.
func (g operatorDoor) Operate(ctx context.Context, order undo.Order) (*site.Reply, error) {
	ctx, end := g.countOperator(ctx)
	defer end()
	x, err := g.exchangeFor(order)
	if err != nil {
		return nil, err
	}
	defer x.end()
	var refused *refusal
	if order.Trial {
		refused = g.rehearse(ctx, x, (*Gateway).authenticate, (*Gateway).read, (*Gateway).resolve, (*Gateway).decide)
	} else {
		refused = g.run(ctx, x)
	}
	switch {
	case refused == nil:
		return x.reply, nil
	case refused.cause != nil:
		return nil, refused.cause
	case refused.siteError != nil:
		return refused.reply(x), nil
	case refused.status < http.StatusInternalServerError:
		return nil, &undo.Refusal{Message: refused.message, Lacking: refused.lacking}
	default:
		return nil, errors.New(refused.text())
	}
}

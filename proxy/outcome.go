package proxy

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// This file tells an agent what has become of its held call.

const approvalsPath = "/_gateway/v1/approvals/"

// recallApproval answers the call with the outcome of its approval, if that was
// decided lately. It returns the approval if that is still pending.
func (g *Gateway) recallApproval(ctx context.Context, x *exchange) (*approval.Approval, error) {
	if x.fingerprint == "" {
		g.takeFingerprint(x)
	}
	a, err := g.controls.Approvals.Latest(ctx, x.agent.Name, x.fingerprint)
	if err == nil && a != nil && a.Running {
		a, err = g.awaitRun(ctx, x, a)
	}
	if err != nil || a == nil || a.Status == approval.Pending {
		return a, err
	}
	return nil, g.answerFrom(ctx, x, a)
}

// awaitRun waits for an accepted call to end. It gives way if that call needs the memory that this one holds.
func (g *Gateway) awaitRun(ctx context.Context, x *exchange, a *approval.Approval) (_ *approval.Approval, err error) {
	waiting, end := inflight.Queue(ctx)
	defer end() //nolint:errcheck // An interruption ends the wait below, with a better answer.
	for err == nil && a.Running {
		select {
		case <-waiting.Done():
			refused := refuse(enforce.SiteUnavailable, "The call has been accepted and is still running.")
			x.approvalID, refused.approval, refused.unknown = a.ID, x.viewOf(a, nil), true
			return nil, refused
		case <-time.After(50 * time.Millisecond):
			a, err = g.controls.Approvals.Get(ctx, a.ID)
		}
	}
	return a, err
}

// recallRejection refuses what a person has lately rejected in another spelling, or at another door.
// A batch's rejection does not say which item was at fault, and so binds only the whole.
func (g *Gateway) recallRejection(ctx context.Context, x *exchange) error {
	for i, it := range x.items {
		err := g.refuseIfRejected(ctx, x, g.deedOf(x, it))
		if refused, ok := errors.AsType[*refusal](err); ok {
			refused.about(x, i)
		}
		if err != nil {
			return err
		}
	}
	if len(x.items) == 1 {
		return nil
	}
	return g.refuseIfRejected(ctx, x, g.deedOf(x, x.items...))
}

func (g *Gateway) refuseIfRejected(ctx context.Context, x *exchange, deed repeat.Meaning) error {
	remembered := x.setup.config.Approvals.Remember
	if x.idempotencyKey != "" {
		remembered = max(remembered, repeat.KeyedFor)
	}
	rejected, err := g.controls.Approvals.Rejections(ctx, x.agent.Name, deed, time.Now().Add(-remembered))
	for i := 0; i < len(rejected) && err == nil; i++ {
		err = g.answerFrom(ctx, x, rejected[i])
	}
	return err
}

func (g *Gateway) deedOf(x *exchange, items ...*item) repeat.Meaning {
	calls := make([]repeat.Judged, len(items))
	for i, it := range items {
		match := x.session.Index.Find(it.call.Method, it.call.Route)
		calls[i] = repeat.Judged{Call: x.withoutStoredValues(it), Requirement: &it.requirement.Requirement, HasRule: x.session.HasFieldRule, Declares: func(param string) bool {
			return match == nil || match.Declares(match.Methods[0], param)
		}}
	}
	return g.repeats.Meaning(x.agent.Site, calls...)
}

// withoutStoredValues returns an item's call without the parameters that repeat what its object holds, and so mean nothing.
func (x *exchange) withoutStoredValues(it *item) *wprest.Call {
	object := x.objectOf(it)
	if object == nil || object.Kind == "" || x.stored[object.Route] == nil {
		return it.call
	}
	call, stored := it.call.With(nil), x.stored[object.Route].Fields
	for name, value := range snapshot.Flatten(call.Params) {
		if bytes.Equal(value, stored[name]) {
			delete(call.Params, name)
		}
	}
	return call
}

// answerFrom gives the call a decided approval's outcome, unless that is forgotten or the call never ran.
func (g *Gateway) answerFrom(ctx context.Context, x *exchange, a *approval.Approval) error {
	if remembered, err := g.remembers(ctx, x, a); !remembered {
		return err
	}
	outcome, err := g.controls.Approvals.Outcome(ctx, a.ID)
	var refused *refusal
	switch {
	case err != nil:
		return err
	case outcome.Reply != nil:
		x.approvalID = a.ID
		return x.answerWith(outcome.RequestID, outcome.Reply, outcome.For)
	case a.Status == approval.Unknown:
		refused = errInterrupted()
	case a.Status == approval.Rejected && outcome.Reason != "":
		refused = refuse(enforce.ApprovalRejected, "A person rejected this call, and said: %q.", outcome.Reason)
	case a.Status == approval.Rejected:
		refused = refuse(enforce.ApprovalRejected, "A person rejected this call.")
	default:
		return nil // the agent may ask again
	}
	x.approvalID, refused.approval = a.ID, x.viewOf(a, nil)
	refused.approval.Reason = outcome.Reason
	return refused
}

// remembers reports whether a decided approval still answers for the call.
func (g *Gateway) remembers(ctx context.Context, x *exchange, a *approval.Approval) (bool, error) {
	age := time.Since(a.DecidedAt)
	if age <= x.setup.config.Approvals.Remember {
		return true, nil
	} else if x.idempotencyKey == "" || age > repeat.KeyedFor {
		return false, nil
	}
	held, err := g.controls.Approvals.Held(ctx, a.ID)
	return err == nil && held.IdempotencyKey == x.idempotencyKey, err
}

// approvalView is an approval as its agent sees it.
type approvalView struct {
	ID        string            `json:"id"`
	URL       string            `json:"url"`
	Status    approval.Status   `json:"status"`
	ExpiresAt time.Time         `json:"expires_at"`
	DecidedAt time.Time         `json:"decided_at,omitzero"`
	Reason    string            `json:"reason,omitzero"`
	Preview   *approval.Preview `json:"preview,omitzero"`
	Result    *approvalResult   `json:"result,omitzero"`
	// Items has the outcome of each call of a batch.
	Items []approval.Result `json:"items,omitzero"`
}

type approvalResult struct {
	Status int            `json:"status"`
	Body   jsontext.Value `json:"body,omitzero"`
}

func (x *exchange) viewOf(a *approval.Approval, preview *approval.Preview) *approvalView {
	return &approvalView{ID: a.ID, URL: x.base + approvalsPath + a.ID, Status: a.Status, ExpiresAt: a.ExpiresAt, DecidedAt: a.DecidedAt, Preview: preview}
}

// showApproval answers /_gateway/v1/approvals/{id}. Another agent's looks like one that does not exist.
func (g *Gateway) showApproval(ctx context.Context, x *exchange) error {
	a, err := g.controls.Approvals.Get(ctx, strings.TrimPrefix(x.path, approvalsPath))
	if errors.Is(err, approval.ErrNotFound) || err == nil && a.Agent != x.agent.Name {
		return refuse(enforce.NotFound, "This agent has no approval with that id.")
	} else if err != nil {
		return err
	}
	held, err := g.controls.Approvals.Held(ctx, a.ID)
	if err != nil {
		return err
	}
	outcome, err := g.controls.Approvals.Outcome(ctx, a.ID)
	if err != nil {
		return err
	}
	view := x.viewOf(a, nil)
	view.Reason, x.approvalID = outcome.Reason, a.ID
	if x.maySee(held.For) {
		view.Preview = &held.AgentPreview
	}
	if outcome.Reply != nil && x.maySee(outcome.For) {
		view.Result = &approvalResult{Status: outcome.Reply.Status}
		if outcome.Reply.JSON {
			view.Result.Body = outcome.Reply.Body
		}
		if results := outcome.Results(a.Route); results[0].Item > 0 {
			view.Items = results
		}
	}
	x.reply = &site.Reply{Status: http.StatusOK, Body: encode(view), JSON: true}
	return nil
}

package pipeline

import (
	"bytes"
	"context"
	"errors"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// This file answers a call that a person has already decided on.

// recallApproval ends the steps with the outcome of the call's approval, if that was
// decided lately. It returns the approval if that is still pending.
func (p *Pipeline) recallApproval(ctx context.Context, caller *Caller, s *submission) (*approval.Approval, error) {
	prints := p.fingerprintsOf(s, caller.token)
	a, err := p.Controls.Approvals.Latest(ctx, caller.agent.Name, prints.asked)
	if err == nil && a == nil && prints.whole != prints.asked {
		// The same content may have been held over REST.
		a, err = p.Controls.Approvals.Latest(ctx, caller.agent.Name, prints.whole)
	}
	if err == nil && a != nil && a.Running {
		a, err = p.awaitRun(ctx, s.Request, a)
	}
	if err != nil || a == nil || a.Status == approval.Pending {
		return a, err
	}
	return nil, p.answerFrom(ctx, caller, s.Request, a)
}

// awaitRun waits for an accepted call to end. It gives way if that call needs the memory that this one holds.
func (p *Pipeline) awaitRun(ctx context.Context, request *Request, a *approval.Approval) (_ *approval.Approval, err error) {
	waiting, end := inflight.Queue(ctx)
	defer end() //nolint:errcheck // An interruption ends the wait below, with a better answer.
	for err == nil && a.Running {
		select {
		case <-waiting.Done():
			return nil, refuse(enforce.SiteUnavailable, "The call has been accepted and is still running.").under(p.viewOf(a, request.Base)).mayHaveRun()
		case <-time.After(50 * time.Millisecond):
			a, err = p.Controls.Approvals.Get(ctx, a.ID)
		}
	}
	return a, err
}

// recallRejection refuses what a person has lately rejected in another spelling, or at another door.
// A batch's rejection does not say which item was at fault, and so binds only the whole.
func (p *Pipeline) recallRejection(ctx context.Context, r *resolution) error {
	for i, it := range r.items {
		err := p.refuseIfRejected(ctx, r, p.meaningOf(r.view, it), nil)
		if err == nil {
			err = p.refuseRejectedEdits(ctx, r, it)
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			return refusal.about(r.submission, i)
		} else if err != nil {
			return err
		}
	}
	if len(r.items) == 1 {
		return nil
	}
	return p.refuseIfRejected(ctx, r, p.meaningOf(r.view, r.items...), nil)
}

// refuseIfRejected asks binds, unless that is nil, about each rejected call with that meaning.
func (p *Pipeline) refuseIfRejected(ctx context.Context, r *resolution, meaning repeat.Meaning, binds func(*approval.Held) (bool, error)) error {
	remembered := r.Config().Approvals.Remember
	if r.IdempotencyKey != "" {
		remembered = max(remembered, repeat.KeyedFor)
	}
	rejected, err := p.Controls.Approvals.Rejections(ctx, r.agent.Name, meaning, time.Now().Add(-remembered), binds)
	for i := 0; i < len(rejected) && err == nil; i++ {
		err = p.answerFrom(ctx, r.Caller, r.Request, rejected[i])
	}
	return err
}

func (p *Pipeline) meaningOf(v *view, items ...item) repeat.Meaning {
	calls := make([]repeat.Judged, len(items))
	for i, it := range items {
		match := v.session.Index.Find(it.call.Method, it.call.Route)
		calls[i] = repeat.Judged{
			Call: v.objects.withoutStoredValues(it.target), Requirement: &it.requirement.Requirement, HasRule: v.session.HasFieldRule,
			Declares: func(param string) bool { return match == nil || match.Declares(match.Methods[0], param) },
		}
	}
	return p.repeats.Meaning(v.agent.Site, calls...)
}

// withoutStoredValues returns a call without the parameters that repeat what its object holds, and so mean nothing.
func (o *objects) withoutStoredValues(t target) *wprest.Call {
	if t.object == nil || t.object.Kind == "" || o.found[t.object.Route] == nil {
		return t.call
	}
	call, stored := t.call.With(nil), o.found[t.object.Route].Fields
	for name, value := range snapshot.Flatten(call.Params) {
		if bytes.Equal(value, stored[name]) {
			delete(call.Params, name)
		}
	}
	return call
}

// answerFrom ends the steps with a decided approval's outcome, unless that is forgotten or the call never ran.
func (p *Pipeline) answerFrom(ctx context.Context, caller *Caller, request *Request, a *approval.Approval) error {
	if remembered, err := p.remembers(ctx, caller, request, a); !remembered {
		return err
	}
	outcome, err := p.Controls.Approvals.Outcome(ctx, a.ID)
	var refusal *Refusal
	switch {
	case err != nil:
		return err
	case outcome.Reply != nil:
		return caller.replay(ctx, &replay{requestID: outcome.RequestID, approvalID: a.PublicID(), reply: outcome.Reply}, outcome.For)
	case a.Status == approval.Unknown:
		refusal = errInterrupted()
	case outcome.LeftOut:
		refusal = refuse(enforce.ApprovalRejected, approval.LeftOutMessage)
	case a.Status == approval.Rejected && outcome.Reason != "":
		refusal = refuse(enforce.ApprovalRejected, "A person rejected this call, and said: %q.", outcome.Reason)
	case a.Status == approval.Rejected:
		refusal = refuse(enforce.ApprovalRejected, "A person rejected this call.")
	default:
		return nil // The agent may ask again.
	}
	refusal.under(p.viewOf(a, request.Base)).Approval.Reason = outcome.Reason
	return refusal
}

// remembers reports whether a decided approval still answers for the call.
func (p *Pipeline) remembers(ctx context.Context, caller *Caller, request *Request, a *approval.Approval) (bool, error) {
	age := time.Since(a.DecidedAt)
	if age <= caller.Config().Approvals.Remember {
		return true, nil
	} else if request.IdempotencyKey == "" || age > repeat.KeyedFor {
		return false, nil
	}
	held, err := p.Controls.Approvals.Held(ctx, a.ID)
	return err == nil && held.IdempotencyKey == request.IdempotencyKey, err
}

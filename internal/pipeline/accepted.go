package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/wp/snapshot"
)

// This file takes a held call through the steps again, once a person has accepted it.

type acceptance struct {
	*approval.Approval
	held *approval.Held
	// kept numbers the items that run, of a batch from which a person has left some out.
	kept approval.Kept
	// record writes that the person accepted the call.
	record func() error
}

// RunAccepted judges a held call again as its agent's, and runs it if it still stands.
// It returns an error if that leaves the approval as it was.
func (p *Pipeline) RunAccepted(ctx context.Context, person string, a *approval.Approval, record func() error) error {
	if a.IsSet() {
		return p.runSet(ctx, person, a, record)
	}
	ctx, end := p.countForPerson(ctx)
	defer end()
	request, err := p.requestOfAccepted(ctx, person, a, record)
	if err != nil {
		return err
	}
	if err := p.Controls.Suspensions.Refresh(ctx); err != nil {
		return err
	}

	result, f := p.run(ctx, request)
	status, outcome := approvalOutcome(f, result)
	approvals := p.Controls.Approvals
	switch {
	case f.cleared != nil:
		err = f.cleared.finishApproval(request.accepted.kept.Widen(len(request.accepted.held.Items), status, outcome))
	case result.Refusal.Reason == enforce.ApprovalClosed:
		return approval.ErrDecided
	case status == approval.Void:
		return approvals.End(ctx, a.ID, status, person, outcome.Reason)
	default:
		// An upload is gone once someone else has decided, which looks like a fault here.
		if now, err := approvals.Get(ctx, a.ID); err == nil && !now.Waits() {
			return approval.ErrDecided
		}
	}
	if err == nil && status == approval.Accepted {
		if err := approvals.Condense(context.WithoutCancel(ctx), a.ID); err != nil {
			p.Log.Error("an accepted call could not be condensed", "approval_id", a.ID, "cause", err)
		}
	}
	if err == nil && status == approval.Pending {
		return p.postpone(ctx, a, result.Refusal, outcome.Reason)
	}
	return err
}

func (p *Pipeline) requestOfAccepted(ctx context.Context, person string, a *approval.Approval, record func() error) (*Request, error) {
	held, err := p.Controls.Approvals.Held(ctx, a.ID)
	if err != nil {
		return nil, err
	}
	kept, err := p.Controls.Approvals.Kept(ctx, a, held)
	if err != nil {
		return nil, err
	}
	kept.Narrow(held)
	request := &Request{
		ID: rand.Text(), Label: Label{Door: a.Door, Method: a.Method, Path: a.Route}, Base: held.Base, Read: readAgain(held.Call),
		person: person, personID: control.UserOf(ctx), accepted: &acceptance{Approval: a, held: held, kept: kept, record: record},
	}
	if held.Tool != "" {
		request.tool = p.RestoreTool(held.Tool)
	}
	if held.Channel != nil {
		request.channel, err = p.RestoreChannel(held.Channel)
	}
	return request, err
}

// confirmAccepted claims an accepted call whose objects are still as the person saw them.
func (p *Pipeline) confirmAccepted(ctx context.Context, j *judgement) (*cleared, error) {
	if err := refuseIfChanged(ctx, j); err != nil {
		return nil, err
	}
	finish, err := p.Controls.Approvals.Claim(ctx, j.accepted.ID, j.person)
	if errors.Is(err, approval.ErrDecided) {
		return nil, refuse(enforce.ApprovalClosed, "Someone else decided this approval first.")
	} else if err != nil {
		return nil, err
	}
	return &cleared{j, finish}, nil
}

// refuseIfChanged refuses an accepted call whose objects are no longer as its preview saw them.
func refuseIfChanged(ctx context.Context, j *judgement) (err error) {
	a := j.accepted
	stored, lost := make([]*snapshot.Snapshot, len(j.items)), make([]int, len(j.items))
	for i, it := range j.items {
		if stored[i], err = j.objects.before(ctx, it); err != nil {
			return err
		}
		_, tally, err := j.dependentsOf(ctx, it)
		if err != nil {
			return err
		}
		lost[i] = tally.Lost
	}
	if why := j.whyChanged(a.Approval, a.held, stored, lost); why != "" {
		return refuse(enforce.ObjectChanged, "%s", why)
	}
	if missedItsDate(j.items, stored, a.CreatedAt, time.Now()) {
		return refuse(enforce.ObjectChanged, "The call was to schedule a post, but its date has passed, so it would now publish it at once.")
	}
	return nil
}

// missedItsDate reports whether an item that was previewed as scheduling a post would now publish it.
func missedItsDate(items []item, stored []*snapshot.Snapshot, previewed, now time.Time) bool {
	foreseen := map[string]*snapshot.Snapshot{}
	for i, it := range items {
		w := it.write()
		before := cmp.Or(foreseen[w.Subject.Route], stored[i])
		if w.Release(before, previewed) != "publish" && w.Release(before, now) == "publish" {
			return true
		}
		foreseen[w.Subject.Route] = approval.After(w, before)
	}
	return false
}

// recordAcceptance comes after the budget, so that nobody is told of an acceptance that left the call pending.
func recordAcceptance(c *cleared) error {
	if c.accepted != nil && c.accepted.record() != nil {
		return errAudit()
	}
	return nil
}

// postpone notes why the approval is still pending. A person has approvals.expire again, counted from the end of any wait.
func (p *Pipeline) postpone(ctx context.Context, a *approval.Approval, refusal *Refusal, reason string) error {
	until := time.Now().Add(p.Setup().Config.Approvals.Expire)
	if refusal != nil {
		until = until.Add(refusal.retryAfter)
	}
	err := p.Controls.Approvals.Postpone(context.WithoutCancel(ctx), a.ID, reason, until)
	return errors.Join(&postponement{fmt.Sprintf("%v: %s", approval.ErrPostponed, reason), refusal}, err)
}

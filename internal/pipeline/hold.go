package pipeline

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/wp/snapshot"
)

// cleared is a request that may be sent: it needs no person, or it has their word.
type cleared struct {
	*judgement
	// finishApproval stores how an accepted call ended. It is nil for any other call.
	finishApproval func(approval.Status, approval.Outcome) error
}

func (p *Pipeline) clear(ctx context.Context, c checked) (*cleared, error) {
	if c.accepted != nil {
		return p.confirmAccepted(ctx, c.judgement)
	}
	if err := p.hold(ctx, c.judgement); err != nil {
		return nil, err
	}
	return &cleared{judgement: c.judgement}, nil
}

// hold refuses a request that needs a person, and keeps it for them. A batch is held whole.
func (p *Pipeline) hold(ctx context.Context, j *judgement) error {
	if j.person != "" {
		return nil
	}
	at := j.ruling.First(enforce.Hold)
	if at < 0 {
		return p.supersede(ctx, j.resolution)
	}
	held, err := prepareHold(ctx, j.resolution)
	if err != nil {
		return err
	}
	pending, err := p.pendingUnless(ctx, j.resolution, func(a *approval.Approval) (string, error) { return p.whyStale(ctx, j, a, held) })
	if err != nil {
		return err
	}
	if pending == nil {
		if err := p.recallRejection(ctx, j.resolution); err != nil {
			return err
		}
		if pending, err = p.enqueue(ctx, j.resolution, held, j.ruling.Calls[at].Message); err != nil {
			return err
		}
	}
	refusal := j.refusalAt(at).under(p.viewOf(pending, j.Base))
	refusal.Approval.Preview = &held.AgentPreview
	if warning := held.AgentPreview.Dropped; warning != "" {
		refusal.Message += " " + warning // A model may read nothing but the message.
	}
	return refusal
}

// supersede keeps a write that needs approval no longer from running both now and on a person's word.
func (p *Pipeline) supersede(ctx context.Context, r *resolution) error {
	if !r.writes() {
		return nil
	}
	_, err := p.pendingUnless(ctx, r, func(*approval.Approval) (string, error) {
		return "The agent sent the call again when it no longer needed approval.", nil
	})
	if err != nil {
		return err
	}
	return p.recallRejection(ctx, r)
}

// pendingUnless returns the call's pending approval, or voids it if whyVoid gives a reason.
// An approval that a person has decided while the call was being judged answers the call.
func (p *Pipeline) pendingUnless(ctx context.Context, r *resolution, whyVoid func(*approval.Approval) (string, error)) (*approval.Approval, error) {
	for {
		pending, err := p.recallApproval(ctx, r.Caller, r.submission)
		if err != nil || pending == nil {
			return nil, err
		}
		why, err := whyVoid(pending)
		if err != nil || why == "" {
			return pending, err
		}
		if err := p.Controls.Void(ctx, pending, why); !errors.Is(err, approval.ErrDecided) {
			return nil, errors.Join(err, p.Controls.Approvals.Shrink(ctx, pending.ID))
		}
	}
}

// whyStale says why a pending approval could no longer be accepted, or "".
func (p *Pipeline) whyStale(ctx context.Context, j *judgement, pending *approval.Approval, now *approval.Held) (string, error) {
	if pending.Set != j.set().id() {
		if canRun, err := p.Controls.Approvals.CanRun(ctx, pending); !canRun {
			return "The agent sent this change again while no person could decide it.", err
		}
	}
	if _, err := p.heldToken(ctx, pending); errors.Is(err, authn.ErrUnavailable) {
		return "", errStore()
	} else if err != nil {
		return "Its token is no longer valid.", nil
	}
	then, err := p.Controls.Approvals.Held(ctx, pending.ID)
	if err != nil {
		return "", err
	}
	return j.whyChanged(pending, then, now.Stored, now.Lost), nil
}

// whyChanged says what is no longer as an approval's preview saw it, or "".
func (j *judgement) whyChanged(a *approval.Approval, then *approval.Held, stored []*snapshot.Snapshot, lost []int) string {
	if a.Site != j.agent.Site || a.ActingUserID != j.subject.Principal.ActingUserID {
		return "The agent's site or user has been changed since the preview."
	}
	if why := j.whyObjectChanged(a, then, stored); why != "" {
		return why
	}
	for i, previewed := range then.Lost {
		if lost[i] > previewed {
			return "More would be deleted with the object than the preview said."
		}
	}
	return ""
}

func (p *Pipeline) enqueue(ctx context.Context, r *resolution, held *approval.Held, why string) (*approval.Approval, error) {
	meaning := p.meaningToKeep(r)
	held.Extras = meaning.Extras
	heading := approval.Heading{
		Site: r.agent.Site, ActingUserID: r.subject.Principal.ActingUserID, TokenID: r.token.ID, RequestID: r.ID,
		Door: labelOf(r.Request, r.Caller, r.isBatch).Door, Method: r.call.Method, Route: r.call.Route, Summary: held.Preview.Summary, Why: why,
	}
	if r.isBatch {
		held.Items = p.describeItems(r, held)
	} else if len(r.call.Files) == 0 { // A person can download an upload only from an approval of its own.
		heading.Set = r.set().id()
	}
	a, isNew, err := p.Controls.Approvals.Hold(ctx, r.Config(), r.agent.Name, p.fingerprintsOf(r.submission, r.token).asked, meaning.ID, heading, held)
	switch {
	case err != nil:
		return nil, refusalToHold(err)
	case isNew && a.Set != "":
		r.set().add(a)
	case isNew:
		p.emitHeld(a, r.ID)
	}
	return a, nil
}

// describeItems notes what it takes for a person to leave out each call of a batch.
func (p *Pipeline) describeItems(r *resolution, held *approval.Held) []approval.Item {
	items, last := make([]approval.Item, len(r.items)), map[string]int{}
	for i, it := range r.items {
		items[i] = approval.Item{Method: it.call.Method, Route: it.call.Route, Meaning: p.meaningOf(r.view, it)}
		if object := it.write().Subject.Route; held.Stored[i] != nil {
			items[i].After, last[object] = last[object], i+1
		}
	}
	return items
}

// refusalToHold words the errors of a queue that has no room, and returns any other as it is.
func refusalToHold(err error) error {
	switch {
	case errors.Is(err, approval.ErrTooLarge):
		return refuse(enforce.TooLarge, "The call needs approval, and was not held because %v.", err)
	case errors.Is(err, approval.ErrFull):
		return refuse(enforce.RateLimited, "The call needs approval, and was not held because %v.", err).after(time.Minute)
	}
	return err
}

// emitHeld tells the webhooks that an approval waits.
func (p *Pipeline) emitHeld(a *approval.Approval, requestID string) {
	p.Controls.Events.Emit(events.Event{Kind: events.Held, Site: a.Site, Agent: a.Agent, Summary: a.Agent + " asks for approval: " + a.Summary, RequestID: requestID, ApprovalID: a.ID})
}

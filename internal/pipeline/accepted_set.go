package pipeline

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"wp-agent-gateway/internal/control/approval"
)

// postponement is the error of an accepted call that stays pending.
type postponement struct {
	message string
	// refusal is nil if it was the site that refused the call for now.
	refusal *Refusal
}

func (e *postponement) Error() string { return e.message }

func (e *postponement) Unwrap() error { return approval.ErrPostponed }

// runSet runs each member that still waits as an accepted call of its own. The set stays pending if one of them does.
func (p *Pipeline) runSet(ctx context.Context, person string, set *approval.Approval, record func() error) error {
	approvals := p.Controls.Approvals
	held, err := approvals.Held(ctx, set.ID)
	if err != nil {
		return err
	}
	finish, err := approvals.Claim(ctx, set.ID, person)
	if err != nil {
		return err
	}
	fault := p.runMembers(ctx, person, held.Members, sync.OnceValue(record))

	ctx = context.WithoutCancel(ctx)
	members, err := approvals.Members(ctx, set.ID)
	if err != nil {
		// No member can run twice, so accepting the set again is safe.
		return errors.Join(fault, err, finish(approval.Pending, approval.Outcome{}))
	}
	statuses := approval.StatusesOf(members)
	switch status := statuses.Status(); status {
	case approval.Accepted:
		return errors.Join(fault, finish(status, approval.Outcome{}))
	case approval.Pending:
	default:
		return errors.Join(fault, finish(status, approval.Outcome{Reason: statuses.Sentence()}))
	}

	until, why := time.Now().Add(p.Setup().Config.Approvals.Expire), ""
	for _, listed := range held.Members {
		member := members[listed.Approval]
		if member == nil || !member.Waits() {
			continue
		}
		if member.ExpiresAt.After(until) {
			until = member.ExpiresAt
		}
		if why == "" {
			outcome, err := approvals.Outcome(ctx, member.ID)
			why, fault = outcome.Reason, errors.Join(fault, err)
		}
	}
	reason := statuses.Sentence() + " " + cmp.Or(why, "The run was interrupted.")
	pending := &postponement{message: "not all of it has run, and it stays pending: " + reason}
	return errors.Join(pending, fault, finish(approval.Pending, approval.Outcome{}), approvals.Postpone(ctx, set.ID, reason, until))
}

// runMembers goes on past a member that cannot run now, unless the cause would stop the others too.
func (p *Pipeline) runMembers(ctx context.Context, person string, members []approval.Member, record func() error) error {
	for _, listed := range members {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // The person has stopped the run, and the rest stays pending.
		}
		member, err := p.Controls.Approvals.Get(ctx, listed.Approval)
		if err == nil && member.Waits() {
			err = p.RunAccepted(ctx, person, member, record)
		}
		if later, ok := errors.AsType[*postponement](err); ok {
			if later.refusal != nil && later.refusal.AffectsAll() {
				return nil
			}
		} else if err != nil && !errors.Is(err, approval.ErrDecided) {
			return err
		}
	}
	return nil
}

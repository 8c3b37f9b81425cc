package approval

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/wprest"
)

// This file takes an approval out of pending.

// End closes a pending approval without running it, along with its pending members, or returns ErrDecided.
func (q *Queue) End(ctx context.Context, id string, status Status, by, reason string) error {
	members, err := q.Members(ctx, id)
	if err != nil {
		return err
	}
	var endings []store.Ending
	for _, member := range members {
		if !member.Waits() {
			continue
		}
		ending, err := q.ending(member.ID, status, Outcome{Reason: reason})
		if err != nil {
			return err
		}
		endings, member.Status = append(endings, ending), status
	}
	// A set of which some members ran on an earlier acceptance must not look as if none did.
	if whole := StatusesOf(members).Status(); whole == Partial || whole == Unknown {
		status = whole
	}
	own, err := q.ending(id, status, Outcome{Reason: reason})
	if err == nil {
		err = decidedUnless(q.State.Store.EndTogether(ctx, id, by, q.Now(), append(endings, own)))
	}
	if err != nil {
		return err
	}
	q.dropFiles(ctx, id)
	return nil
}

func (q *Queue) ending(id string, status Status, outcome Outcome) (store.Ending, error) {
	sealed, err := q.State.SealJSON("outcome "+id, outcome)
	return store.Ending{ID: id, Status: string(status), Outcome: sealed}, err
}

// Postpone notes why an accepted call has not run, and keeps it pending until that time at least.
func (q *Queue) Postpone(ctx context.Context, id, reason string, until time.Time) error {
	sealed, err := q.State.SealJSON("outcome "+id, Outcome{Reason: reason})
	if err != nil {
		return err
	}
	return q.State.Store.PostponeApproval(ctx, id, sealed, until)
}

// Shrink keeps only the summary of a large call that became void when its agent sent it again.
// Void approvals do not count against the agent's cap, so it could otherwise fill the disk with them.
func (q *Queue) Shrink(ctx context.Context, id string) error {
	summary := func(p Preview) Preview { return Preview{Summary: p.Summary, Link: p.Link} }
	return q.rewriteLarge(ctx, id, func(held *Held) bool {
		*held = Held{Call: held.Call, Base: held.Base, For: held.For, Preview: summary(held.Preview), AgentPreview: summary(held.AgentPreview)}
		return true
	})
}

// rewriteLarge lets cut make a large held call smaller. If cut reports that it did, the call is stored again without its parameters and files.
func (q *Queue) rewriteLarge(ctx context.Context, id string, cut func(*Held) bool) error {
	sealed, err := q.State.Store.HeldCall(ctx, id)
	if err != nil || len(sealed) <= store.SmallApproval {
		return err
	}
	var held Held
	if err := q.State.UnsealJSON("held "+id, sealed, &held); err != nil {
		return err
	}
	if !cut(&held) {
		return nil
	}
	held.Call = &wprest.Call{Method: held.Call.Method, Route: held.Call.Route}
	if sealed, err = q.State.SealJSON("held "+id, held); err != nil {
		return err
	}
	return q.State.Store.ReplaceHeldCall(ctx, id, sealed)
}

// decidedUnless turns the store's report that an approval was not pending into ErrDecided.
func decidedUnless(wasPending bool, err error) error {
	if err == nil && !wasPending {
		return ErrDecided
	}
	return err
}

// Claim wins the right to run a pending approval's call, or returns ErrDecided.
// The winner must call finish, with Pending only if the call surely did not run.
func (q *Queue) Claim(ctx context.Context, id, by string) (finish func(Status, Outcome) error, err error) {
	ctx = context.WithoutCancel(ctx)
	if err := decidedUnless(q.State.Store.DecideApproval(ctx, id, string(Unknown), by, q.Now(), q.Now().Add(lease), nil)); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(renewInterval):
				_ = q.State.Store.RenewApproval(ctx, id, q.Now().Add(lease)) // a lapse only shows it as unknown for a while
			}
		}
	}()
	return func(status Status, outcome Outcome) error {
		defer close(done)
		if status == Pending {
			return q.State.Store.ReopenApproval(ctx, id)
		}
		defer q.dropFiles(ctx, id)
		sealed, err := q.State.SealJSON("outcome "+id, outcome)
		return errors.Join(err, q.State.Store.FinishApproval(ctx, id, string(status), sealed))
	}, nil
}

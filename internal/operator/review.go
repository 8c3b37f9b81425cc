package operator

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/wp/names"
)

// This file finds what a person needs besides an approval's preview in order to decide it.

// A set's members are rehearsed a few at a time, and none is begun after rehearsalTime.
const (
	rehearsalsAtOnce = 4
	rehearsalTime    = 5 * time.Second
)

// Review is an approval with what the site says of its call now.
type Review struct {
	ShownApproval
	Found names.Found
	// Obstacles has one entry for the call, or one for each member of a set. It is nil unless the approval waits.
	Obstacles []approval.Obstacle
	// Unchecked counts the members of a set that there was no time to rehearse.
	Unchecked int
	// Lacks says why the person could not decide a call that is no set, or is "".
	Lacks string
}

// ReviewApproval is ShowApproval that also looks up the names and images that wants asks for, and says what would keep the call from running.
// A person gets only the names and images that WordPress shows them.
func (o *Operator) ReviewApproval(ctx context.Context, by Actor, id string, wants func(ShownApproval) names.Wanted) (Review, error) {
	return readChecked(ctx, o, by, "approval.show", needsControls, (*work).learnRights, func(w *work) (review Review, err error) {
		shown, err := w.showApproval(ctx, id)
		if review.ShownApproval = shown; err != nil || o.runner == nil {
			return review, err
		}
		var naming sync.WaitGroup
		naming.Go(func() {
			review.Found = o.lookUpNames(ctx, w, shown.Approval, wants(shown))
		})
		if shown.Waits() {
			review.Obstacles, review.Unchecked, err = o.rehearse(ctx, w, shown)
		}
		naming.Wait()
		if err == nil && shown.Waits() && !shown.IsSet() {
			// Any other error comes up again when the person decides.
			if refusal, lacks := errors.AsType[*Refusal](w.mayDecide(ctx, shown.Approval, nil)); lacks {
				review.Lacks = refusal.Message
			}
		}
		return review, err
	})
}

// lookUpNames finds nothing while the site is down, and the page then shows ids.
func (o *Operator) lookUpNames(ctx context.Context, w *work, a *approval.Approval, wanted names.Wanted) names.Found {
	agent := w.controls.Config().Agents[a.Agent]
	if agent == nil || agent.Site != a.Site || len(wanted.Refs)+len(wanted.Files) == 0 {
		return names.Found{}
	}
	reader := o.runner.Account(agent.Site, agent.User)
	if reader == nil {
		return names.Found{}
	}
	rules, err := reader.Map(ctx)
	if err == nil && w.by.Person != nil {
		reader, err = w.personAccount(ctx, *w.by.Person)
	}
	if err != nil {
		return names.Found{}
	}
	return names.Look(ctx, reader.Client, rules, wanted)
}

func (o *Operator) rehearse(ctx context.Context, w *work, shown ShownApproval) (obstacles []approval.Obstacle, unchecked int, err error) {
	a, held := shown.Approval, shown.Held
	if !a.IsSet() {
		obstacle, err := o.runner.RehearseAccepted(ctx, w.by.Name, a)
		return []approval.Obstacle{obstacle}, 0, err
	}
	members, err := w.queue().Members(ctx, a.ID)
	if err != nil {
		return nil, 0, err
	}
	var rehearsals errgroup.Group
	rehearsals.SetLimit(rehearsalsAtOnce)
	obstacles, began := make([]approval.Obstacle, len(held.Members)), time.Now()
	for i, listed := range held.Members {
		switch member := members[listed.Approval]; {
		case member == nil || !member.Waits():
		case time.Since(began) > rehearsalTime:
			unchecked++
		default:
			rehearsals.Go(func() (err error) {
				obstacles[i], err = o.runner.RehearseAccepted(ctx, w.by.Name, member)
				return err
			})
		}
	}
	err = rehearsals.Wait()
	return obstacles, unchecked, err
}

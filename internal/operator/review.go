package operator

import (
	"context"
	"errors"
	"slices"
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

// hintTime is how long Undecidable goes on asking the site.
const hintTime = time.Second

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

// Obstacle returns what would stop the whole call, and is zero unless all of its changes have the same one.
func (r Review) Obstacle() approval.Obstacle {
	if distinct := slices.Compact(slices.Clone(r.Obstacles)); len(distinct) == 1 {
		return distinct[0]
	}
	return approval.Obstacle{}
}

// ReviewApproval is ShowApproval that also looks up the names and images that wants asks for, and says what would keep the call from running.
// A person gets only the names and images that WordPress shows them. wants may be nil.
func (o *Operator) ReviewApproval(ctx context.Context, by Actor, id string, wants func(ShownApproval) names.Wanted) (Review, error) {
	return readChecked(ctx, o, by, "approval.show", needsControls, (*work).learnRights, func(w *work) (review Review, err error) {
		shown, err := w.showApproval(ctx, id)
		if review.ShownApproval = shown; err != nil || o.runner == nil {
			return review, err
		}
		var naming sync.WaitGroup
		if wants != nil {
			naming.Go(func() { review.Found = o.lookUpNames(ctx, w, shown.Approval, wants(shown)) })
		}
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

// Undecidable returns, by id, why a person could not decide some of the approvals that PendingApprovals gave them. It is a hint for a list:
// it leaves out sets and all that it has no time for, and asks nothing about an agent whose user has no capability that the person lacks.
func (o *Operator) Undecidable(ctx context.Context, by Actor, pending []*approval.Approval) (map[string]string, error) {
	if by.Person == nil || len(pending) == 0 {
		return nil, nil
	}
	return readChecked(ctx, o, by, "approval.list", needsControls, (*work).learnRights, func(w *work) (map[string]string, error) {
		why, began := map[string]string{}, time.Now()
		for _, a := range pending {
			if a.Site != by.Person.Site || a.IsSet() || time.Since(began) > hintTime || w.holdsAllOf(ctx, a.Agent) {
				continue
			}
			if refusal, lacks := errors.AsType[*Refusal](w.mayDecide(ctx, a, nil)); lacks {
				why[a.ID] = refusal.Message
			}
		}
		return why, nil
	})
}

// holdsAllOf reports whether the person has each capability of an agent's user.
func (w *work) holdsAllOf(ctx context.Context, name string) bool {
	agent := w.controls.Config().Agents[name]
	if agent == nil {
		return false
	}
	acting, user := w.runner.Account(agent.Site, agent.User), w.runner.KnownUser(agent.Site, agent.User)
	if acting == nil || user == nil {
		return false
	}
	rules, err := acting.Map(ctx)
	if err != nil {
		return false
	}
	for capability, held := range rules.UserCapabilities {
		if held && !w.rights.holds(capability) && !slices.Contains(user.Roles, capability) { // WordPress lists a role among the capabilities.
			return false
		}
	}
	return true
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

package undo

import (
	"context"
)

// This file leaves an object in the trash if its undo would end there anyway. Restoring it on the way could make it public.

const (
	goneAlready  = "It is gone already."
	staysInTrash = "It stays in the trash, since its creation is undone too."
)

// staysInTrash goes by the note, so that a plan which was stored and read back does just what it showed.
func (s Step) staysInTrash() bool { return s.Note == staysInTrash }

// chain is a plan's steps so far for an object that is in the trash. It is dropped once one of them is not ready.
type chain []*Step

// follow adds a step to its object's chain. If the step undoes the creation, no step of the chain needs a write.
func (f forecast) follow(object string, step *Step, s *Snapshots) {
	steps, open := f.chains[object]
	switch {
	case !open:
	case step.State != Ready || len(s.Places) > 0:
		delete(f.chains, object)
	case !s.Subject.Creates:
		f.chains[object] = append(steps, step)
	default:
		step.Note = goneAlready
		for _, later := range steps {
			later.Note = staysInTrash
		}
	}
}

// leaveInTrash undoes a step of such a chain without a write.
func (j job) leaveInTrash(ctx context.Context, s *Snapshots, objects changedByOthers) (State, string, error) {
	now, err := j.look(ctx, s)
	if err != nil {
		return Failed, "", err
	} else if now != nil && !inTrash(now) {
		objects[j.change.Site+s.Subject.Route] = changedSince
		return Skipped, "Someone has taken it out of the trash.", nil
	}
	if why, err := j.whyForbidden(ctx, s, now); why != "" || err != nil {
		return Skipped, why, err
	}
	return Undone, staysInTrash, j.markUndone(ctx)
}

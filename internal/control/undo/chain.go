package undo

import (
	"context"
)

// This file spares an object the way out of the trash, and into public, when its undo ends in the trash anyway.

const (
	goneAlready  = "It is gone already."
	staysInTrash = "It stays in the trash, since its creation is undone too."
)

// chain is a plan's steps so far for an object that is in the trash, while all of them are ready.
type chain []*Step

// follow adds a step to its object's chain, and cuts that short once it reaches the creation.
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
			later.Note, later.moot = staysInTrash, true
		}
	}
}

// leaveInTrash undoes a step of such a chain without a write.
func (j job) leaveInTrash(ctx context.Context, s *Snapshots, objects spared) (State, string, error) {
	now, err := j.look(ctx, s)
	if err != nil {
		return Failed, "", err
	} else if now != nil && !inTrash(now) {
		objects[j.change.Site+s.Subject.Route] = changedSince
		return Skipped, "Someone has taken it out of the trash.", nil
	}
	return Undone, staysInTrash, j.markUndone(ctx)
}

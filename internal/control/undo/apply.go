package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
)

// Apply carries out a plan's ready steps, each judged again as it comes. It returns
// how each step ended, and an error if it had to stop early. ctx stops it only between steps.
func (u *Undoer) Apply(ctx context.Context, operator string, plan []Step, progress func(Step)) ([]Step, error) {
	steps, objects := slices.Clone(plan), changedByOthers{}
	for i := range steps {
		if err := ctx.Err(); err != nil {
			return steps, err
		}
		var err error
		if step := &steps[i]; step.State == Ready {
			step.State, step.Note, err = job{u, operator, step.Change}.apply(context.WithoutCancel(ctx), *step, objects)
			if err != nil {
				step.State, step.Note = Failed, err.Error()
			}
		}
		if progress != nil {
			progress(steps[i])
		}
		if err != nil && !isRefusal(err) {
			return steps, err // the next step would fail in the same way
		}
	}
	return steps, nil
}

func (j job) apply(ctx context.Context, planned Step, objects changedByOthers) (State, string, error) {
	// The plan may be old.
	switch current, err := j.Journal.Get(ctx, j.change.ID); {
	case errors.Is(err, ErrNotFound):
		return Impossible, "It is no longer kept.", nil
	case err != nil:
		return Failed, "", err
	case !current.UndoneAt.IsZero():
		return Undone, undoneBefore, nil
	case current.CannotUndo != "":
		return Impossible, current.CannotUndo, nil
	}
	s, err := j.Journal.snapshots(ctx, j.change.ID)
	if err != nil {
		return Failed, "", err
	}
	if planned.staysInTrash() {
		return j.leaveInTrash(ctx, s, objects)
	}
	state, note, err := j.revertObject(ctx, s, planned, objects)
	if err != nil || state != Undone {
		return state, note, err
	}
	if err := errors.Join(j.restorePlaces(ctx, s), j.restoreComments(ctx, s)); err != nil {
		return Failed, "", fmt.Errorf("it is out of the trash, but not all that belongs to it is back: %w", err)
	}
	return Undone, note, j.markUndone(ctx)
}

func (j job) markUndone(ctx context.Context) error {
	return j.Journal.State.Store.MarkUndone(ctx, j.change.ID, j.operator, j.Journal.Now())
}

var (
	errNotReady   = errors.New("the object is not as the agent left it")
	errUnreadable = errors.New("the object could not be read")
)

// revertObject sends each call only if the object, under its lock, is still the agent's work.
func (j job) revertObject(ctx context.Context, s *Snapshots, planned Step, objects changedByOthers) (state State, note string, err error) {
	assess := func(now *snapshot.Snapshot) {
		state, note = objects.assess(j.change, s, now, j.Journal.Now())
		if state == Ready && strings.HasSuffix(note, publishesOverdue) && !strings.HasSuffix(planned.Note, publishesOverdue) {
			state, note = Skipped, "Its scheduled date has passed since the plan was made, so this would publish it. Plan the undo again."
		}
	}
	judge := func() error {
		now, err := j.look(ctx, s)
		if err == nil {
			assess(now)
		}
		return err
	}
	// The calls depend on the object as it is now.
	now, err := j.look(ctx, s)
	if err == nil {
		err = errors.Join(j.findLosses(ctx, s, now), j.findPlace(ctx, s, nil))
	}
	if err != nil {
		return Failed, "", err
	}
	assess(now)
	if state != Skipped && state != Impossible {
		if why, err := j.whyForbidden(ctx, s, now); why != "" || err != nil {
			return Skipped, why, err
		}
	}
	if state != Ready {
		return state, note, nil
	}
	guard := func(now *snapshot.Snapshot) error {
		if now == nil {
			return errUnreadable
		}
		assess(now)
		if state != Ready {
			return errNotReady
		}
		return j.Journal.begin(ctx, j.change.ID, s)
	}
	var left *snapshot.Snapshot
	var overwrote string
	for _, call := range s.revert() {
		reply, err := j.send(ctx, call, guard)
		if errors.Is(err, errUnreadable) {
			// Only a plain read tells an object that is gone from a site that fails.
			lookErr := judge()
			if lookErr != nil || state != Ready {
				return state, note, lookErr
			}
		}
		if errors.Is(err, errNotReady) {
			return state, note, nil
		} else if err != nil {
			return Failed, "", err
		}
		left = s.Subject.Read(reply.Body, j.Journal.Now())
		overwrote = cmp.Or(rawjson.String(rawjson.At(reply.Value(), "overwrote")), overwrote)
	}
	// WordPress ignores some values in silence, such as a slug that another post has taken.
	if !s.Subject.Creates && left != nil && len(s.notBack(left)) > 0 {
		note += " WordPress did not take back: " + strings.Join(s.notBack(left), ", ") + "."
	}
	return Undone, strings.TrimSpace(note + " " + overwrote), nil
}

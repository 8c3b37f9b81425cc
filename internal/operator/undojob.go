package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/state/store"
)

// This file keeps an undo between the pages that plan it, confirm it and show its progress, which several replicas may serve.

const undoJobLife = 24 * time.Hour

// UndoJob is a plan, or how its steps ended.
type UndoJob struct {
	ID    string `json:"-"`
	Stage string `json:"-"`
	// Done counts the steps of the present stage, and AliveAt is when its process last said so.
	Done    int       `json:"-"`
	AliveAt time.Time `json:"-"`

	Total int         `json:"total"`
	Steps []undo.Step `json:"steps"`
	// Failure says why it stopped early.
	Failure string `json:"failure"`
}

// ownedJob is the sealed part of a job. Owner is "" for an operator of all sites.
type ownedJob struct {
	UndoJob
	Owner string `json:"owner,omitzero"`
}

func ownerOf(by Actor) string {
	if by.Person == nil {
		return ""
	}
	return fmt.Sprint(by.Person.UserID, "@", by.Person.Site)
}

// ownJob returns a job of the actor's, or undo.ErrNotFound.
func (w *work) ownJob(ctx context.Context, id string, now time.Time) (UndoJob, error) {
	row, err := w.store.ConsoleUndo(ctx, id, now)
	if row == nil {
		return UndoJob{}, cmp.Or(err, undo.ErrNotFound)
	}
	var job ownedJob
	if err := w.state.UnsealJSON("console undo "+id, row.Sealed, &job); err != nil {
		return UndoJob{}, err
	} else if job.Owner != ownerOf(w.by) {
		return UndoJob{}, undo.ErrNotFound
	}
	job.ID, job.Stage, job.Done, job.AliveAt = row.ID, row.Stage, row.Done, row.AliveAt
	return job.UndoJob, nil
}

// SaveUndoJob stores a new job of the actor's if from is "". Otherwise it replaces one that is at the stage from, and reports whether it was.
func (o *Operator) SaveUndoJob(ctx context.Context, by Actor, from string, job UndoJob, now time.Time) (saved bool, err error) {
	err = o.do(ctx, by, action{
		name: "undo.plan", needs: needsState, forPeople: true,
		check: func(w *work) (err error) {
			if from != "" {
				_, err = w.ownJob(ctx, job.ID, now)
			}
			return err
		},
		act: func(w *work) error {
			sealed, err := w.state.SealJSON("console undo "+job.ID, ownedJob{job, ownerOf(by)})
			if err != nil {
				return err
			}
			row := store.ConsoleUndo{ID: job.ID, Stage: job.Stage, AliveAt: now, ExpiresAt: now.Add(undoJobLife), Sealed: sealed}
			if from != "" {
				saved, err = w.store.MoveConsoleUndo(ctx, from, row)
				return err
			}
			err = w.store.AddConsoleUndo(ctx, row)
			saved = err == nil
			return err
		},
	})
	return saved, err
}

// RenewUndoJob says that a job of the actor's is still at work, and how many of its steps are done.
func (o *Operator) RenewUndoJob(ctx context.Context, by Actor, id string, done int, now time.Time) error {
	return o.do(ctx, by, action{
		name: "undo.plan", needs: needsState, forPeople: true,
		check: func(w *work) error {
			_, err := w.ownJob(ctx, id, now)
			return err
		},
		act: func(w *work) error { return w.store.RenewConsoleUndo(ctx, id, done, now) },
	})
}

// ShowUndoJob returns a job of the actor's, or undo.ErrNotFound. It lacks the steps that a person may no longer see.
func (o *Operator) ShowUndoJob(ctx context.Context, by Actor, id string, now time.Time) (UndoJob, error) {
	return readChecked(ctx, o, by, "undo.plan", needsState, (*work).learnRights, func(w *work) (UndoJob, error) {
		job, err := w.ownJob(ctx, id, now)
		if err != nil || by.Person == nil {
			return job, err
		}
		shown, err := w.changeFilter()(ctx, changesOf(job.Steps))
		if len(shown) == len(job.Steps) {
			return job, err
		}
		job.Steps = slices.DeleteFunc(job.Steps, func(step undo.Step) bool { return !slices.Contains(shown, step.Change) })
		// What is left is not the plan that the person read, and their ticks would fall on other steps.
		for i, step := range job.Steps {
			if step.State == undo.Ready {
				job.Steps[i].State, job.Steps[i].Note = undo.Skipped, "You can no longer see every change of this plan. Plan the undo again."
			}
		}
		return job, err
	})
}

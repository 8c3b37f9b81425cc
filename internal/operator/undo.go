package operator

import (
	"context"
	"fmt"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/wprest"
)

func (w *work) journal() *undo.Journal {
	if w.controls != nil {
		return w.controls.Journal
	}
	return &undo.Journal{State: w.state, Now: time.Now}
}

// checkedChanges is how many changes are checked against a person's rights at once, which is as many objects as one request can ask about.
const checkedChanges = 100

// ListChanges returns the newest changes that match and that the actor may see, and whether there are more. A limit of 0 returns all.
func (o *Operator) ListChanges(ctx context.Context, by Actor, filter undo.Filter, limit int) (changes []*undo.Change, more bool, err error) {
	changes, err = readChecked(ctx, o, by, "change.list", needsState, (*work).learnRights, func(w *work) (shown []*undo.Change, _ error) {
		keep := w.changeFilter()
		var unchecked []*undo.Change
		for change, err := range w.journal().List(ctx, filter) {
			if err != nil {
				return nil, err
			}
			if unchecked = append(unchecked, change); len(unchecked) < checkedChanges {
				continue
			}
			kept, err := keep(ctx, unchecked)
			if shown, unchecked = append(shown, kept...), nil; err != nil || limit > 0 && len(shown) > limit {
				return shown, err
			}
		}
		kept, err := keep(ctx, unchecked)
		return append(shown, kept...), err
	})
	if err != nil {
		return nil, false, err
	} else if limit > 0 && len(changes) > limit {
		return changes[:limit], true, nil
	}
	return changes, false, nil
}

// ShowChange returns one change that the actor may see, or undo.ErrNotFound.
func (o *Operator) ShowChange(ctx context.Context, by Actor, id string) (*undo.Change, error) {
	return readChecked(ctx, o, by, "change.show", needsState, (*work).learnRights, func(w *work) (*undo.Change, error) {
		change, err := w.journal().Get(ctx, id)
		if err == nil {
			err = w.mustSee(ctx, []*undo.Change{change})
		}
		if err != nil {
			return nil, err
		}
		return change, nil
	})
}

// mustSee returns undo.ErrNotFound unless the actor may see all of the changes.
func (w *work) mustSee(ctx context.Context, changes []*undo.Change) error {
	shown, err := w.changeFilter()(ctx, changes)
	if err == nil && len(shown) < len(changes) {
		return hidden{undo.ErrNotFound}
	}
	return err
}

func changesOf(steps []undo.Step) (changes []*undo.Change) {
	for _, step := range steps {
		changes = append(changes, step.Change)
	}
	return changes
}

// undoer has permit check each step of a person's.
func (w *work) undoer(permit func(context.Context, *undo.Change, []*wprest.Call) error) *undo.Undoer {
	u := &undo.Undoer{Journal: w.journal(), Runner: w.runner}
	if w.by.Person != nil {
		u.Permit = permit
	}
	return u
}

// PlanUndo says what undoing the changes would do. It skips a step whose writes a person could not make themselves. progress may be nil.
func (o *Operator) PlanUndo(ctx context.Context, by Actor, changes []*undo.Change, progress func(undo.Step)) ([]undo.Step, error) {
	return readChecked(ctx, o, by, "undo.plan", needsControls, (*work).learnRights, func(w *work) ([]undo.Step, error) {
		if err := w.mustSee(ctx, changes); err != nil {
			return nil, err
		}
		return w.undoer(w.permitUndo).Plan(ctx, by.Name, changes, progress)
	})
}

// Undo carries out a plan, and returns how each step ended. progress may be nil.
func (o *Operator) Undo(ctx context.Context, by Actor, plan []undo.Step, progress func(undo.Step)) (ended []undo.Step, err error) {
	check := func(w *work) error {
		if err := w.learnRights(ctx); err != nil {
			return err
		}
		return w.mustSee(ctx, changesOf(plan))
	}
	err = o.do(ctx, by, action{name: "undo", needs: needsControls, forPeople: true, check: check, act: func(w *work) (err error) {
		ready := map[string]int{}
		for _, step := range plan {
			if step.State == undo.Ready {
				ready[step.Change.Agent]++
			}
		}
		for agent, count := range ready {
			if err := w.recordFirst(w.about(agent, audit.Record{Detail: fmt.Sprintf("Changes to undo: %d.", count)})); err != nil {
				return err
			}
		}
		ended, err = w.undoer(w.permitUndoNow).Apply(by.in(ctx), by.Name, plan, progress)
		return err
	}})
	return ended, err
}

package operator

import (
	"context"
	"fmt"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/control/undo"
)

func (w *work) journal() *undo.Journal {
	if w.controls != nil {
		return w.controls.Journal
	}
	return &undo.Journal{State: w.state, Now: time.Now}
}

// ListChanges returns the newest changes that match, and whether there are more. A limit of 0 returns all.
func (o *Operator) ListChanges(ctx context.Context, by Actor, filter undo.Filter, limit int) (changes []*undo.Change, more bool, err error) {
	err = o.do(ctx, by, action{name: "change.list", needs: needsState, act: func(w *work) error {
		for change, err := range w.journal().List(ctx, filter) {
			if err != nil {
				return err
			}
			if limit > 0 && len(changes) == limit {
				more = true
				break
			}
			changes = append(changes, change)
		}
		return nil
	}})
	return changes, more, err
}

// ShowChange returns one change, or undo.ErrNotFound.
func (o *Operator) ShowChange(ctx context.Context, by Actor, id string) (*undo.Change, error) {
	return read(ctx, o, by, "change.show", needsState, func(w *work) (*undo.Change, error) { return w.journal().Get(ctx, id) })
}

// PlanUndo says what undoing the changes would do. progress may be nil.
func (o *Operator) PlanUndo(ctx context.Context, by Actor, changes []*undo.Change, progress func(undo.Step)) ([]undo.Step, error) {
	return read(ctx, o, by, "undo.plan", needsControls, func(w *work) ([]undo.Step, error) {
		return (&undo.Undoer{Journal: w.journal(), Runner: o.runner}).Plan(ctx, by.Name, changes, progress)
	})
}

// Undo carries out a plan, and returns how each step ended. progress may be nil.
func (o *Operator) Undo(ctx context.Context, by Actor, plan []undo.Step, progress func(undo.Step)) (ended []undo.Step, err error) {
	err = o.do(ctx, by, action{name: "undo", needs: needsControls, act: func(w *work) (err error) {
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
		ended, err = (&undo.Undoer{Journal: w.journal(), Runner: o.runner}).Apply(ctx, by.Name, plan, progress)
		return err
	}})
	return ended, err
}

package console

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync/atomic"
	"time"

	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/state/store"
)

// The stages of an undo, in order. One that was at work when its process died reads as interrupted.
const (
	planning    = "planning"
	planned     = "planned"
	undoing     = "undoing"
	finished    = "finished"
	interrupted = "interrupted"
)

const (
	deadAfter = 15 * time.Second
	// quickWork is how long a form waits, so that a short undo shows no progress page.
	quickWork = time.Second
	undoLife  = 24 * time.Hour
)

// job is the sealed part of an undo.
type job struct {
	Total int         `json:"total"`
	Steps []undo.Step `json:"steps"`
	// Failure says why it stopped early.
	Failure string `json:"failure"`
}

// planUndo is a POST although it changes nothing, because it makes calls to the site.
func (c *console) planUndo(r *request) error {
	changes, err := c.chosenChanges(r)
	if err != nil {
		return err
	}
	row, err := c.undoRow(rand.Text(), planning, job{Total: len(changes)})
	if err != nil {
		return err
	}
	if err := c.Operator.State.Store.AddConsoleUndo(r.Context(), row); err != nil {
		return err
	}
	return c.work(r, row, planned, func(ctx context.Context, progress func(undo.Step)) ([]undo.Step, error) {
		return c.Operator.PlanUndo(ctx, r.actor, changes, progress)
	})
}

// confirmUndo carries out just the plan that was shown, once.
func (c *console) confirmUndo(r *request) error {
	p, err := c.undoPage(r)
	if err != nil {
		return err
	}
	row, err := c.undoRow(p.ID, undoing, job{Total: len(p.Steps)})
	if err != nil {
		return err
	}
	// The stage that was read must be planned too: until then there are no steps.
	first := p.Stage == planned
	if first {
		if first, err = c.Operator.State.Store.MoveConsoleUndo(r.Context(), planned, row); err != nil {
			return err
		}
	}
	if !first {
		return c.redirect(r, "/undo/"+p.ID)
	}
	return c.work(r, row, finished, func(ctx context.Context, progress func(undo.Step)) ([]undo.Step, error) {
		return c.Operator.Undo(ctx, r.actor, p.Steps, progress)
	})
}

// work takes an undo from its stage to the next, in the background.
func (c *console) work(r *request, row store.ConsoleUndo, next string, do func(context.Context, func(undo.Step)) ([]undo.Step, error)) error {
	ctx, s := context.WithoutCancel(r.Context()), c.Operator.State.Store
	finishes(c.start(func() {
		var done atomic.Int64
		var result job
		// A lapse only shows the undo as interrupted for a while.
		renew := func() { _ = s.RenewConsoleUndo(ctx, row.ID, int(done.Load()), c.Now()) }
		c.supervise(ctx, renew, func(ctx context.Context) {
			var err error
			result.Steps, err = do(ctx, func(undo.Step) { done.Add(1) })
			if ctx.Err() != nil {
				next, result.Failure = interrupted, "The gateway was shut down."
			} else if err != nil {
				next, result.Failure = interrupted, err.Error()
			}
		})
		ended, err := c.undoRow(row.ID, next, result)
		if err == nil {
			_, err = s.MoveConsoleUndo(ctx, row.Stage, ended)
		}
		if err != nil {
			c.Log.Error("the result of an undo could not be kept for the console", "cause", err)
		}
	}), quickWork)
	return c.redirect(r, "/undo/"+row.ID)
}

func (c *console) undoRow(id, stage string, j job) (store.ConsoleUndo, error) {
	sealed, err := c.Operator.State.SealJSON("console undo "+id, j)
	return store.ConsoleUndo{ID: id, Stage: stage, AliveAt: c.Now(), ExpiresAt: c.Now().Add(undoLife), Sealed: sealed}, err
}

type undoPage struct {
	job
	ID, Stage string
	Done      int
	Working   bool
	// States counts the steps in each state.
	States map[string]int
}

func (c *console) undoPage(r *request) (*undoPage, error) {
	row, err := c.Operator.State.Store.ConsoleUndo(r.Context(), r.PathValue("id"), c.Now())
	if err != nil {
		return nil, err
	} else if row == nil {
		return nil, errNoPage
	}
	p := &undoPage{ID: row.ID, Stage: row.Stage, Done: row.Done, Working: row.Stage == planning || row.Stage == undoing, States: map[string]int{}}
	if err := c.Operator.State.UnsealJSON("console undo "+row.ID, row.Sealed, &p.job); err != nil {
		return nil, err
	}
	if p.Working && c.Now().Sub(row.AliveAt) > deadAfter {
		p.Stage, p.Working, p.Failure = interrupted, false, "The gateway that ran it has stopped."
	}
	for _, step := range p.Steps {
		p.States[string(step.State)]++
	}
	return p, nil
}

func (c *console) showUndo(r *request) error {
	p, err := c.undoPage(r)
	if err != nil {
		return err
	}
	if p.Working {
		r.w.Header().Set("Refresh", "1")
	}
	return c.render(r, http.StatusOK, "undo", "Undo", p)
}

package console

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync/atomic"
	"time"

	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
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
)

// planUndo is a POST although it changes nothing, because it makes calls to the site.
func (c *console) planUndo(r *request) error {
	changes, err := c.chosenChanges(r)
	if err != nil {
		return err
	}
	job := operator.UndoJob{ID: rand.Text(), Stage: planning, Total: len(changes)}
	if _, err := c.Operator.SaveUndoJob(r.Context(), r.actor, "", job, c.Now()); err != nil {
		return err
	}
	return c.work(r, job, planned, func(ctx context.Context, progress func(undo.Step)) ([]undo.Step, error) {
		return c.Operator.PlanUndo(ctx, r.actor, changes, progress)
	})
}

// confirmUndo carries out just the plan that was shown, once.
func (c *console) confirmUndo(r *request) error {
	p, err := c.undoPage(r)
	if err != nil {
		return err
	}
	job := operator.UndoJob{ID: p.ID, Stage: undoing, Total: len(p.Steps)}
	// The stage that was read must be planned too: until then there are no steps.
	first := p.Stage == planned
	if first {
		if first, err = c.Operator.SaveUndoJob(r.Context(), r.actor, planned, job, c.Now()); err != nil {
			return err
		}
	}
	if !first {
		return c.redirect(r, "/undo/"+p.ID)
	}
	return c.work(r, job, finished, func(ctx context.Context, progress func(undo.Step)) ([]undo.Step, error) {
		return c.Operator.Undo(ctx, r.actor, p.Steps, progress)
	})
}

// work takes an undo from its stage to the next, in the background.
func (c *console) work(r *request, job operator.UndoJob, next string, do func(context.Context, func(undo.Step)) ([]undo.Step, error)) error {
	ctx := context.WithoutCancel(r.Context())
	finishes(c.start(func() {
		var done atomic.Int64
		var result operator.UndoJob
		// A lapse only shows the undo as interrupted for a while.
		renew := func() { _ = c.Operator.RenewUndoJob(ctx, r.actor, job.ID, int(done.Load()), c.Now()) }
		c.supervise(ctx, renew, func(ctx context.Context) {
			var err error
			result.Steps, err = do(ctx, func(undo.Step) { done.Add(1) })
			if ctx.Err() != nil {
				next, result.Failure = interrupted, "The gateway was shut down."
			} else if err != nil {
				next, result.Failure = interrupted, err.Error()
			}
		})
		result.ID, result.Stage = job.ID, next
		if _, err := c.Operator.SaveUndoJob(ctx, r.actor, job.Stage, result, c.Now()); err != nil {
			c.Log.Error("the result of an undo could not be kept for the console", "cause", err)
		}
	}), quickWork)
	return c.redirect(r, "/undo/"+job.ID)
}

type undoPage struct {
	operator.UndoJob
	Working bool
	// States counts the steps in each state.
	States map[string]int
}

func (c *console) undoPage(r *request) (*undoPage, error) {
	job, err := c.Operator.ShowUndoJob(r.Context(), r.actor, r.PathValue("id"), c.Now())
	if err != nil {
		return nil, err
	}
	p := &undoPage{UndoJob: job, Working: job.Stage == planning || job.Stage == undoing, States: map[string]int{}}
	if p.Working && c.Now().Sub(job.AliveAt) > deadAfter {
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

package console

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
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
	leftOut := p.unticked(r.PostForm)
	if len(leftOut) > 0 && len(leftOut) == p.States[string(undo.Ready)] && p.Stage == planned {
		p.Trouble = "No change was ticked, so nothing was undone."
		return c.render(r, http.StatusBadRequest, "undo", "Undo", p)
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
		steps, err := c.without(ctx, r, p.Steps, leftOut)
		if err != nil {
			return nil, err
		}
		return c.Operator.Undo(ctx, r.actor, steps, progress)
	})
}

// unticked returns the places of the ready steps that came back without their tick.
func (p *undoPage) unticked(form url.Values) map[int]bool {
	leftOut := map[int]bool{}
	for i, step := range p.Steps {
		if form.Has("ticks") && step.State == undo.Ready && !slices.Contains(form["run"], strconv.Itoa(i)) {
			leftOut[i] = true
		}
	}
	return leftOut
}

// without leaves steps out of a plan. A step can depend on a later change being undone, so the
// rest is planned again, and one that would now do something else than was shown is skipped.
func (c *console) without(ctx context.Context, r *request, shown []undo.Step, leftOut map[int]bool) ([]undo.Step, error) {
	if len(leftOut) == 0 {
		return shown, nil
	}
	var kept []*undo.Change
	for i, step := range shown {
		if !leftOut[i] {
			kept = append(kept, step.Change)
		}
	}
	replanned, err := c.Operator.PlanUndo(ctx, r.actor, kept, nil)
	now := map[string]undo.Step{}
	for _, step := range replanned {
		now[step.Change.ID] = step
	}
	steps := slices.Clone(shown)
	for i, step := range shown {
		if leftOut[i] {
			steps[i].State, steps[i].Note = undo.Skipped, "You left it out."
		} else if again := now[step.Change.ID]; step.State == undo.Ready && (again.State != undo.Ready || again.Note != step.Note) {
			steps[i].State, steps[i].Note = undo.Skipped, "It can no longer be undone as the plan showed. It may depend on a change that you left out."
		}
	}
	return steps, err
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
	// Approved counts the ready steps whose change a person had accepted.
	Approved int
	Trouble  string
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
		if step.State == undo.Ready && step.Change.ApprovedBy != "" {
			p.Approved++
		}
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

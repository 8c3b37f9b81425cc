package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
)

// severalWithin is how long one form goes on starting decisions, so that it is answered before a proxy gives up.
const severalWithin = 20 * time.Second

// severalPage is what became of the calls that were decided together.
type severalPage struct {
	Decision, Reason string
	Results          []severalResult
	// Done counts those that ended as the person asked.
	Done int
	// Rest are the calls for which there was no time.
	Rest []string
}

// severalResult has no Approval if the call is unknown, or not the person's to see.
type severalResult struct {
	*approval.Approval
	Asked, Note string
}

// decideSeveral takes the ticked calls one by one, in the order of the list. One that fails does not stop the others.
func (c *console) decideSeveral(r *request) error {
	p := severalPage{Decision: r.PostForm.Get("decision"), Reason: r.reason()}
	ids := r.PostForm["id"]
	switch {
	case p.Decision != accepting && p.Decision != rejecting:
		return badInput("There is no decision %q. Choose accept or reject.", p.Decision)
	case len(ids) == 0:
		return c.renderApprovals(r, http.StatusBadRequest, "Tick the calls that you want to decide.")
	case p.Decision == rejecting && operator.CheckReason(p.Reason) != nil:
		return c.renderApprovals(r, http.StatusBadRequest, "Nothing was rejected, because "+operator.CheckReason(p.Reason).Error()+".")
	}
	<-c.start(func() {
		ctx, deadline := context.WithoutCancel(r.Context()), c.Now().Add(severalWithin)
		late := func() bool { return c.Now().After(deadline) || c.Stopping() }
		for i, id := range ids {
			if i > 0 && late() {
				p.Rest = ids[i:]
				return
			} else if slices.Contains(ids[:i], id) {
				continue
			}
			a, err := c.decide(ctx, r, p.Decision, id)
			// After a double click, the first request is still running the call.
			for err == nil && a.Running && !late() {
				time.Sleep(heartbeat)
				var shown operator.ShownApproval
				shown, err = c.Operator.ShowApproval(ctx, r.actor, id)
				a = shown.Approval
			}
			if err == nil && (a.Status == approval.Accepted || a.Status == approval.Rejected) {
				p.Done++
				p.Results = append(p.Results, severalResult{Approval: a, Asked: id})
			} else {
				p.Results = append(p.Results, c.explain(ctx, r, id, err))
			}
		}
	})
	return c.render(r, http.StatusOK, "several", "Approvals", p)
}

// explain says why a call did not end as the person asked. It shows only what they may read.
func (c *console) explain(ctx context.Context, r *request, id string, cause error) severalResult {
	result := severalResult{Asked: id}
	if shown, err := c.Operator.ShowApproval(ctx, r.actor, id); err == nil {
		result.Approval, result.Note = shown.Approval, shown.Outcome.Reason
		if i := slices.IndexFunc(shown.Results, func(r approval.Result) bool { return r.Message != "" }); i >= 0 && result.Note == "" {
			result.Note = shown.Results[i].Message
		}
	}
	switch {
	case errors.Is(cause, approval.ErrDecided):
		result.Note = "It was no longer pending, so your action changed nothing. " + result.Note
	case errors.Is(cause, approval.ErrPostponed):
		result.Note = "It has not run, and stays pending. " + result.Note
	case cause != nil:
		result.Note = "There was a problem: " + cause.Error()
	}
	return result
}

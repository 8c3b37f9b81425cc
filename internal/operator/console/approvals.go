package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
)

const (
	recentApprovals = 20
	// sameClick is how long after a decision the same person's same decision counts as a repeat of it.
	sameClick = time.Minute
)

const (
	accepting = "accept"
	rejecting = "reject"
)

type approvalsPage struct {
	Pending, Decided []*approval.Approval
	// Undecidable says, by id, why the person cannot decide a pending call.
	Undecidable map[string]string
	// Ticked, Reason and Trouble bring back a form that could not be carried out. All ticks every call.
	Ticked          map[string]bool
	All             bool
	Reason, Trouble string
}

// Several reports whether the person can decide more than one call, or has just tried to.
func (p approvalsPage) Several() bool {
	return len(p.Pending)-len(p.Undecidable) > 1 || p.Trouble != ""
}

func (c *console) showApprovals(r *request) error { return c.renderApprovals(r, http.StatusOK, "") }

func (c *console) renderApprovals(r *request, status int, trouble string) error {
	pending, err := c.Operator.PendingApprovals(r.Context(), r.actor)
	if err != nil {
		return err
	}
	recent, err := c.Operator.RecentApprovals(r.Context(), r.actor, len(pending)+recentApprovals)
	if err != nil {
		return err
	}
	p := approvalsPage{
		Pending: pending, Decided: slices.DeleteFunc(recent, (*approval.Approval).Waits),
		Ticked: map[string]bool{}, All: r.Form.Has("all"), Reason: c.typedReason(r, "/approvals/decide"), Trouble: trouble,
	}
	if p.Undecidable, err = c.Operator.Undecidable(r.Context(), r.actor, pending); err != nil {
		return err
	}
	for _, id := range r.PostForm["id"] {
		p.Ticked[id] = true
	}
	return c.render(r, status, "approvals", "Approvals", p)
}

// unticked returns the changes that the form offered, and that came back without their tick. One that is no number is 0, which no change has.
func unticked(form url.Values) (numbers []int) {
	for _, offered := range form["offered"] {
		if !slices.Contains(form["run"], offered) {
			number, _ := strconv.Atoi(offered)
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (c *console) accept(r *request) error { return c.decideOne(r, accepting) }
func (c *console) reject(r *request) error { return c.decideOne(r, rejecting) }

func (c *console) decideOne(r *request, decision string) (err error) {
	<-c.start(func() {
		_, err = c.decide(context.WithoutCancel(r.Context()), r, decision, r.PathValue("id"), unticked(r.PostForm)...)
	})
	return c.decided(r, err)
}

// decide succeeds also if the person has just made the same decision, since a browser shows only the answer to a double click's second request.
func (c *console) decide(ctx context.Context, r *request, decision, id string, leaveOut ...int) (a *approval.Approval, err error) {
	if decision == accepting {
		a, err = c.Operator.Accept(ctx, r.actor, id, leaveOut...)
	} else {
		a, err = c.Operator.Reject(ctx, r.actor, id, r.reason())
	}
	// The first request may also have changed the object while the second had the person's right to it checked.
	if !errors.Is(err, approval.ErrDecided) && !errors.Is(err, operator.ErrNotAllowed) {
		return a, err
	}
	now, showErr := c.Operator.ShowApproval(ctx, r.actor, id)
	if showErr == nil && now.DecidedBy == r.actor.Name && (now.Status == approval.Rejected) == (decision == rejecting) &&
		(now.Running || c.Now().Sub(now.DecidedAt) < sameClick) {
		return now.Approval, nil
	}
	return a, err
}

func (c *console) decided(r *request, err error) error {
	switch {
	case err == nil:
		return c.redirect(r, "/approvals/"+r.PathValue("id"))
	case errors.Is(err, approval.ErrDecided):
		return c.renderApproval(r, http.StatusConflict, "This approval was no longer pending, so your action changed nothing.")
	case errors.Is(err, approval.ErrPostponed):
		return c.renderApproval(r, http.StatusConflict, "")
	case errors.Is(err, operator.ErrNotAllowed):
		return c.renderApproval(r, http.StatusForbidden, "Nothing was done. "+err.Error())
	}
	return c.renderApproval(r, http.StatusConflict, "There was a problem: "+err.Error())
}

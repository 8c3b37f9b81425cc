package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/control/approval"
)

const recentApprovals = 20

func (c *console) showApprovals(r *request) error {
	pending, err := c.Operator.PendingApprovals(r.Context(), r.actor)
	if err != nil {
		return err
	}
	recent, err := c.Operator.RecentApprovals(r.Context(), r.actor, len(pending)+recentApprovals)
	if err != nil {
		return err
	}
	return c.render(r, http.StatusOK, "approvals", "Approvals", struct{ Pending, Decided []*approval.Approval }{pending, slices.DeleteFunc(recent, (*approval.Approval).Waits)})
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

func (c *console) accept(r *request) (err error) {
	<-c.start(func() {
		_, err = c.Operator.Accept(context.WithoutCancel(r.Context()), r.actor, r.PathValue("id"), unticked(r.PostForm)...)
	})
	return c.decided(r, err)
}

func (c *console) reject(r *request) error {
	_, err := c.Operator.Reject(context.WithoutCancel(r.Context()), r.actor, r.PathValue("id"), strings.TrimSpace(r.PostForm.Get("reason")))
	return c.decided(r, err)
}

func (c *console) decided(r *request, err error) error {
	switch {
	case err == nil:
		return c.redirect(r, "/approvals/"+r.PathValue("id"))
	case errors.Is(err, approval.ErrDecided):
		return c.renderApproval(r, http.StatusConflict, "This approval was no longer pending, so your action changed nothing.")
	case errors.Is(err, approval.ErrPostponed):
		return c.renderApproval(r, http.StatusConflict, "")
	}
	return c.renderApproval(r, http.StatusConflict, "There was a problem: "+err.Error())
}

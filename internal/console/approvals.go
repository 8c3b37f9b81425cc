package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"wp-agent-gateway/internal/approval"
)

const recentApprovals = 20

func (c *console) showApprovals(v *visit) error {
	pending, err := c.Desk.Approvals.Pending(v.Context())
	if err != nil {
		return err
	}
	recent, err := c.Desk.Approvals.Recent(v.Context(), len(pending)+recentApprovals)
	if err != nil {
		return err
	}
	return c.render(v, http.StatusOK, "approvals", "Approvals", struct{ Pending, Decided []*approval.Approval }{pending, slices.DeleteFunc(recent, (*approval.Approval).Waits)})
}

type approvalPage struct {
	*approval.Approval
	Preview approval.Preview
	Outcome approval.Outcome
	// Trouble says why the last action failed, and Reason is what was typed for it.
	Trouble, Reason string
}

func (c *console) showApproval(v *visit) error { return c.renderApproval(v, http.StatusOK, "") }

func (c *console) renderApproval(v *visit, status int, trouble string) error {
	a, err := c.Desk.Approvals.Get(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	held, err := c.Desk.Approvals.Held(v.Context(), a.ID)
	if err != nil {
		return err
	}
	outcome, err := c.Desk.Approvals.Outcome(v.Context(), a.ID)
	if err != nil {
		return err
	}
	if a.Running {
		v.w.Header().Set("Refresh", "2; url="+c.address().EscapedPath()+"/approvals/"+a.ID)
	}
	return c.render(v, status, "approval", "Approval", approvalPage{a, held.Preview, outcome, trouble, v.PostForm.Get("reason")})
}

func (c *console) accept(v *visit) (err error) {
	<-c.start(func() { _, err = c.Desk.Accept(context.WithoutCancel(v.Context()), v.operator, v.PathValue("id")) })
	return c.decided(v, err)
}

func (c *console) reject(v *visit) error {
	_, err := c.Desk.Reject(context.WithoutCancel(v.Context()), v.operator, v.PathValue("id"), strings.TrimSpace(v.PostForm.Get("reason")))
	return c.decided(v, err)
}

func (c *console) decided(v *visit, err error) error {
	switch {
	case err == nil:
		return c.redirect(v, "/approvals/"+v.PathValue("id"))
	case errors.Is(err, approval.ErrDecided):
		return c.renderApproval(v, http.StatusConflict, "This approval was no longer pending, so your action changed nothing.")
	}
	return c.renderApproval(v, http.StatusConflict, "There was a problem: "+err.Error())
}

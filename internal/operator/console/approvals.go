package console

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/text"
)

const recentApprovals = 20

func (c *console) showApprovals(v *visit) error {
	pending, err := c.Operator.PendingApprovals(v.Context(), v.operator)
	if err != nil {
		return err
	}
	recent, err := c.Operator.RecentApprovals(v.Context(), v.operator, len(pending)+recentApprovals)
	if err != nil {
		return err
	}
	return c.render(v, http.StatusOK, "approvals", "Approvals", struct{ Pending, Decided []*approval.Approval }{pending, slices.DeleteFunc(recent, (*approval.Approval).Waits)})
}

type approvalPage struct {
	*approval.Approval
	Preview approval.Preview
	Outcome approval.Outcome
	Files   []upload
	// Trouble says why the last action failed, and Reason is what was typed for it.
	Trouble, Reason string
}

type upload struct {
	Number int
	Name   string
}

// Results pairs each result with the preview's sentence for that call, where there is one.
func (p approvalPage) Results() (rows []resultRow) {
	for _, result := range p.Outcome.Results(p.Route) {
		row := resultRow{Result: result}
		if result.Item > 0 && result.Item <= len(p.Preview.Items) {
			row.Summary = p.Preview.Items[result.Item-1].Summary
		}
		rows = append(rows, row)
	}
	return rows
}

type resultRow struct {
	approval.Result
	Summary string
}

// downloadUpload sends a held file as a download, so that no browser runs it as a page of the console.
func (c *console) downloadUpload(v *visit) error {
	number, _ := strconv.Atoi(v.PathValue("number"))
	err := c.Operator.ShowUpload(v.Context(), v.operator, v.PathValue("id"), number, func(name string, size int64, content io.Reader) error {
		v.w.Header().Set("Content-Type", "application/octet-stream")
		v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": text.Printable(name)}))
		v.w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
		_, _ = io.Copy(v.w, content) // The browser sees that the length falls short.
		return nil
	})
	if errors.Is(err, approval.ErrNoFile) {
		return errNoPage
	}
	return err
}

func (c *console) showApproval(v *visit) error { return c.renderApproval(v, http.StatusOK, "") }

func (c *console) renderApproval(v *visit, status int, trouble string) error {
	a, err := c.Operator.ShowApproval(v.Context(), v.operator, v.PathValue("id"))
	if err != nil {
		return err
	}
	if a.Running {
		v.w.Header().Set("Refresh", "2; url="+c.address().EscapedPath()+"/approvals/"+a.ID)
	}
	page := approvalPage{Approval: a.Approval, Preview: a.Held.Preview, Outcome: a.Outcome, Trouble: trouble, Reason: v.PostForm.Get("reason")}
	for i, file := range a.Held.Call.Files {
		page.Files = append(page.Files, upload{i + 1, file.Name})
	}
	return c.render(v, status, "approval", "Approval", page)
}

func (c *console) accept(v *visit) (err error) {
	<-c.start(func() { _, err = c.Operator.Accept(context.WithoutCancel(v.Context()), v.operator, v.PathValue("id")) })
	return c.decided(v, err)
}

func (c *console) reject(v *visit) error {
	_, err := c.Operator.Reject(context.WithoutCancel(v.Context()), v.operator, v.PathValue("id"), strings.TrimSpace(v.PostForm.Get("reason")))
	return c.decided(v, err)
}

func (c *console) decided(v *visit, err error) error {
	switch {
	case err == nil:
		return c.redirect(v, "/approvals/"+v.PathValue("id"))
	case errors.Is(err, approval.ErrDecided):
		return c.renderApproval(v, http.StatusConflict, "This approval was no longer pending, so your action changed nothing.")
	case errors.Is(err, approval.ErrPostponed):
		return c.renderApproval(v, http.StatusConflict, "")
	}
	return c.renderApproval(v, http.StatusConflict, "There was a problem: "+err.Error())
}

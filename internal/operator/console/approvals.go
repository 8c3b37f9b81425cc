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

func (c *console) showApprovals(r *request) error {
	pending, err := c.Operator.PendingApprovals(r.Context(), r.person)
	if err != nil {
		return err
	}
	recent, err := c.Operator.RecentApprovals(r.Context(), r.person, len(pending)+recentApprovals)
	if err != nil {
		return err
	}
	return c.render(r, http.StatusOK, "approvals", "Approvals", struct{ Pending, Decided []*approval.Approval }{pending, slices.DeleteFunc(recent, (*approval.Approval).Waits)})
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
func (c *console) downloadUpload(r *request) error {
	number, _ := strconv.Atoi(r.PathValue("number"))
	err := c.Operator.ShowUpload(r.Context(), r.person, r.PathValue("id"), number, func(name string, size int64, content io.Reader) error {
		r.w.Header().Set("Content-Type", "application/octet-stream")
		r.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": text.Printable(name)}))
		r.w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
		_, _ = io.Copy(r.w, content) // The browser sees that the length falls short.
		return nil
	})
	if errors.Is(err, approval.ErrNoFile) {
		return errNoPage
	}
	return err
}

func (c *console) showApproval(r *request) error { return c.renderApproval(r, http.StatusOK, "") }

func (c *console) renderApproval(r *request, status int, trouble string) error {
	a, err := c.Operator.ShowApproval(r.Context(), r.person, r.PathValue("id"))
	if err != nil {
		return err
	}
	if a.Running {
		r.w.Header().Set("Refresh", "2; url="+c.address().EscapedPath()+"/approvals/"+a.ID)
	}
	page := approvalPage{Approval: a.Approval, Preview: a.Held.Preview, Outcome: a.Outcome, Trouble: trouble, Reason: r.PostForm.Get("reason")}
	for i, file := range a.Held.Call.Files {
		page.Files = append(page.Files, upload{i + 1, file.Name})
	}
	return c.render(r, status, "approval", "Approval", page)
}

func (c *console) accept(r *request) (err error) {
	<-c.start(func() { _, err = c.Operator.Accept(context.WithoutCancel(r.Context()), r.person, r.PathValue("id")) })
	return c.decided(r, err)
}

func (c *console) reject(r *request) error {
	_, err := c.Operator.Reject(context.WithoutCancel(r.Context()), r.person, r.PathValue("id"), strings.TrimSpace(r.PostForm.Get("reason")))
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

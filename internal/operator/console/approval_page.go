package console

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/text"
)

type approvalPage struct {
	*approval.Approval
	Preview approval.Preview
	Outcome approval.Outcome
	Results []approval.Result
	Files   []upload
	// Whole says why no change can be left out, or is "". Unticked has those that the last action was to leave out.
	Whole    string
	Unticked []int
	// Trouble says why the last action failed, and Reason is what was typed for it.
	Trouble, Reason string
}

type upload struct {
	Number int
	Name   string
}

// RanAsChosen reports whether the only changes that did not run are those that the person left out.
func (p approvalPage) RanAsChosen() bool { return approval.RanAsChosen(p.Status, p.Results) }

// Rows pairs each numbered result with the preview's sentence for that call, where there is one.
func (p approvalPage) Rows() (rows []resultRow) {
	for _, result := range p.Results {
		if result.Item == 0 {
			continue
		}
		row := resultRow{Result: result}
		if result.Item <= len(p.Preview.Items) {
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

// part is one numbered change of a set or a batch.
type part struct {
	Number     int
	Comparison comparison
	// Result is nil while the change waits.
	Result *approval.Result
	// Optional is set if the person can leave the change out, and Ticked unless they have said so.
	Optional, Ticked bool
}

// mostUnchanged bounds, in bytes, the text that stays as it is on a page of several changes. Each has an equal share.
const mostUnchanged = 512 << 10

// Parts compares each change of a set or a batch.
func (p approvalPage) Parts() (parts []part) {
	for i, call := range compare(p.Preview).Calls {
		call.Brief = !call.MayPublish() // Among many changes, what stays would hide what does not.
		if call.unchangedBytes() > mostUnchanged/len(p.Preview.Items) {
			call.Elsewhere = "/approvals/" + p.ID + "?change=" + strconv.Itoa(i+1)
		}
		each := part{Number: i + 1, Comparison: call, Ticked: !slices.Contains(p.Unticked, i+1)}
		if len(p.Results) == len(p.Preview.Items) && p.Results[i].Item > 0 && p.Results[i].Outcome != approval.Pending {
			each.Result = &p.Results[i]
		}
		each.Optional = p.Waits() && p.Whole == "" && each.Result == nil
		parts = append(parts, each)
	}
	return parts
}

// downloadUpload sends a held file as a download, so that no browser runs it as a page of the console.
func (c *console) downloadUpload(r *request) error {
	number, _ := strconv.Atoi(r.PathValue("number"))
	err := c.Operator.ShowUpload(r.Context(), r.actor, r.PathValue("id"), number, func(name string, size int64, content io.Reader) error {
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

func (c *console) showApproval(r *request) error {
	if r.URL.Query().Has("change") {
		return c.showPart(r)
	}
	return c.renderApproval(r, http.StatusOK, "")
}

// partPage is one change of a set or a batch, with all that stays as it is.
type partPage struct {
	ID string
	part
}

func (c *console) showPart(r *request) error {
	a, err := c.Operator.ShowApproval(r.Context(), r.actor, r.PathValue("id"))
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(r.URL.Query().Get("change"))
	if number < 1 || number > len(a.Held.Preview.Items) {
		return errNoPage
	}
	return c.render(r, http.StatusOK, "approval_part", "Approval", partPage{a.ID, part{Number: number, Comparison: compare(a.Held.Preview.Items[number-1])}})
}

func (c *console) renderApproval(r *request, status int, trouble string) error {
	a, err := c.Operator.ShowApproval(r.Context(), r.actor, r.PathValue("id"))
	if err != nil {
		return err
	}
	if a.Running {
		r.w.Header().Set("Refresh", "2; url="+c.address().EscapedPath()+"/approvals/"+a.ID)
	}
	page := approvalPage{
		Approval: a.Approval, Preview: a.Held.Preview, Outcome: a.Outcome, Results: a.Results,
		Whole: a.Held.WhyWhole(), Unticked: unticked(r.PostForm), Trouble: trouble, Reason: r.PostForm.Get("reason"),
	}
	for i, file := range a.Held.Call.Files {
		page.Files = append(page.Files, upload{i + 1, file.Name})
	}
	return c.render(r, status, "approval", "Approval", page)
}

package console

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/wp/names"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/text"
)

type approvalPage struct {
	*approval.Approval
	Preview approval.Preview
	Outcome approval.Outcome
	Results []approval.Result
	Files   []upload
	// Single is the call, unless it has Parts.
	Single *part
	Parts  []part
	// Obstacle would stop the whole call. Stopped counts the changes that have one of their own, and Unchecked those that may.
	Obstacle           approval.Obstacle
	Stopped, Unchecked int
	// Lacks says why this person cannot decide the call, or is "".
	Lacks string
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

// Barred reports whether the person can do nothing here. Of a call with several changes they may leave out those that are beyond them.
func (p approvalPage) Barred() bool { return p.Lacks != "" && p.Whole != "" }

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

// part is a call, or one numbered change of a set or a batch.
type part struct {
	Number     int
	Comparison comparison
	// Post is nil for a call that is shown only as its fields. Pictures has the paths of the images that it uploads.
	Post     *post
	Pictures []string
	Obstacle approval.Obstacle
	// Result is nil while the change waits.
	Result *approval.Result
	// Optional is set if the person can leave the change out, and Ticked unless they have said so.
	Optional, Ticked bool
}

// mostUnchanged bounds, in bytes, the text that stays as it is on a page of several changes. Each has an equal share.
const mostUnchanged = 512 << 10

// partOf shows one call, or with a number one change of a set or a batch.
func (v *viewer) partOf(a *approval.Approval, number int, call comparison) part {
	p := part{Number: number, Comparison: call}
	if o := objectOf(a, call.Preview); o != nil {
		p.Post = v.show(o, call.MayPublish(), call.Elsewhere == "")
	}
	return p
}

// addParts shows each change of a set or a batch.
func (p *approvalPage) addParts(v *viewer, obstacles []approval.Obstacle) {
	for i, call := range compare(p.Preview).Calls {
		call.Brief = !call.MayPublish() // Among many changes, what stays would hide what does not.
		if call.unchangedBytes() > mostUnchanged/len(p.Preview.Items) {
			call.Elsewhere = "/approvals/" + p.ID + "?change=" + strconv.Itoa(i+1)
		}
		each := v.partOf(p.Approval, i+1, call)
		each.Ticked = !slices.Contains(p.Unticked, i+1)
		if len(p.Results) == len(p.Preview.Items) && p.Results[i].Item > 0 && p.Results[i].Outcome != approval.Pending {
			each.Result = &p.Results[i]
		}
		each.Optional = p.Waits() && p.Whole == "" && each.Result == nil
		if p.Obstacle.Reason == "" && i < len(obstacles) && obstacles[i].Reason != "" {
			each.Obstacle = obstacles[i]
			p.Stopped++
		}
		p.Parts = append(p.Parts, each)
	}
}

// imageName matches the files that a page tries to show. Their bytes have the last word.
var imageName = regexp.MustCompile(`(?i)\.(?:png|jpe?g|gif|webp|avif|bmp)$`)

// imageType returns the type of an image that can hold no script, or "".
func imageType(start []byte) string {
	if len(start) >= 12 && string(start[4:12]) == "ftypavif" {
		return "image/avif"
	}
	if sniffed := http.DetectContentType(start); strings.HasPrefix(sniffed, "image/") { // It takes an SVG for text.
		return sniffed
	}
	return ""
}

// downloadUpload sends a held file as a download, so that no browser runs it as a page of the console. An image keeps its type, so that a page can show it.
func (c *console) downloadUpload(r *request) error {
	number, _ := strconv.Atoi(r.PathValue("number"))
	err := c.Operator.ShowUpload(r.Context(), r.actor, r.PathValue("id"), number, func(name string, size int64, content io.Reader) error {
		file := bufio.NewReader(content)
		start, _ := file.Peek(512) // A shorter file gives all that it has.
		r.w.Header().Set("Content-Type", cmp.Or(imageType(start), "application/octet-stream"))
		r.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": text.Printable(name)}))
		r.w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
		_, _ = io.Copy(r.w, file) // The browser sees that the length falls short.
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
	number, _ := strconv.Atoi(r.URL.Query().Get("change"))
	a, v, err := c.review(r, func(p approval.Preview) []approval.Preview {
		if number < 1 || number > len(p.Items) {
			return nil
		}
		return p.Items[number-1 : number]
	})
	if err != nil {
		return err
	}
	if number < 1 || number > len(a.Held.Preview.Items) {
		return errNoPage
	}
	return c.render(r, http.StatusOK, "approval_part", "Approval", partPage{a.ID, v.partOf(a.Approval, number, compare(a.Held.Preview.Items[number-1]))})
}

// review reads the request's approval, and returns a viewer that knows the names and images in the previews that pick chooses.
func (c *console) review(r *request, pick func(approval.Preview) []approval.Preview) (operator.Review, *viewer, error) {
	review, err := c.Operator.ReviewApproval(r.Context(), r.actor, r.PathValue("id"), func(a operator.ShownApproval) (wanted names.Wanted) {
		site := c.viewerOf(a.Site).site
		for _, p := range pick(a.Held.Preview) {
			if o := objectOf(a.Approval, p); o != nil {
				o.want(site, &wanted)
			}
		}
		return wanted
	})
	if err != nil {
		return review, nil, err
	}
	v := c.viewerOf(review.Site)
	v.learn(review.Found)
	v.widenPolicy(r.w.Header())
	return review, v, nil
}

func (c *console) renderApproval(r *request, status int, trouble string) error {
	a, v, err := c.review(r, func(p approval.Preview) []approval.Preview { return append([]approval.Preview{p}, p.Items...) })
	if err != nil {
		return err
	}
	if a.Running {
		r.w.Header().Set("Refresh", "2; url="+c.address().EscapedPath()+"/approvals/"+a.ID)
	}
	page := approvalPage{
		Approval: a.Approval, Preview: a.Held.Preview, Outcome: a.Outcome, Results: a.Results, Lacks: a.Lacks,
		Obstacle: a.Obstacle(), Unchecked: a.Unchecked,
		Whole: a.Held.WhyWhole(), Unticked: unticked(r.PostForm), Trouble: trouble, Reason: c.typedReason(r, "/approvals/"+a.ID+"/reject"),
	}
	if page.addParts(v, a.Obstacles); page.Parts == nil {
		page.Single = new(v.partOf(a.Approval, 0, compare(page.Preview)))
	}
	for i, file := range a.Held.Call.Files {
		page.Files = append(page.Files, upload{i + 1, file.Name})
		if a.Waits() && page.Single != nil && imageName.MatchString(file.Name) {
			page.Single.Pictures = append(page.Single.Pictures, "/approvals/"+a.ID+"/files/"+strconv.Itoa(i+1))
		}
	}
	return c.render(r, status, "approval", "Approval", page)
}

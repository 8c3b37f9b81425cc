package pipeline

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/rawjson"
)

// ApprovalsPath is followed by an id. There an agent asks what has become of its held call.
const ApprovalsPath = "/_gateway/v1/approvals/"

// ApprovalView is an approval as its agent sees it.
type ApprovalView struct {
	ID  string `json:"id"`
	URL string `json:"url"`
	// ReviewURL is the page where a person decides it. It is "" without sign_in, since agents are not told the admin listener's address.
	ReviewURL string            `json:"review_url,omitzero"`
	Status    approval.Status   `json:"status"`
	ExpiresAt time.Time         `json:"expires_at"`
	DecidedAt time.Time         `json:"decided_at,omitzero"`
	Reason    string            `json:"reason,omitzero"`
	Preview   *approval.Preview `json:"preview,omitzero"`
	Result    *approvalResult   `json:"result,omitzero"`
	// Items has the outcome of each call of a batch or a set.
	Items []approval.Result `json:"items,omitzero"`
}

type approvalResult struct {
	Status int            `json:"status"`
	Body   jsontext.Value `json:"body,omitzero"`
}

func (p *Pipeline) viewOf(a *approval.Approval, base string) *ApprovalView {
	view := &ApprovalView{ID: a.PublicID(), URL: base + ApprovalsPath + a.PublicID(), Status: a.Status, ExpiresAt: a.ExpiresAt, DecidedAt: a.DecidedAt}
	if site := p.Setup().Config.Sites[a.Site]; site != nil && site.SignIn {
		view.ReviewURL = base + config.ConsolePath + "/approvals/" + view.ID
	}
	return view
}

// Approval returns one of the agent's approvals. Another agent's looks like one that does not exist.
func (t *Task) Approval(ctx context.Context, id string) (jsontext.Value, error) {
	t.request.Label.Path = ApprovalsPath + id
	approvals := t.pipeline.Controls.Approvals
	a, err := approvals.Find(ctx, id)
	if errors.Is(err, approval.ErrNotFound) || err == nil && a.Agent != t.agent.Name {
		return nil, enforce.NoSuchName("This agent has no approval with that id.")
	} else if err != nil {
		return nil, err
	}
	held, err := approvals.Held(ctx, a.ID)
	if err != nil {
		return nil, err
	}
	outcome, err := approvals.Outcome(ctx, a.ID)
	if err != nil {
		return nil, err
	}
	t.findings.approvalAsked = a.ID
	seesPreview, previewErr := t.maySee(ctx, held.For)
	seesResult, resultErr := t.maySee(ctx, outcome.For)
	if err := cmp.Or(previewErr, resultErr); err != nil {
		return nil, err
	}

	view := t.pipeline.viewOf(a, t.request.Base)
	view.Reason = outcome.Reason
	if seesPreview {
		view.Preview = &held.AgentPreview
	}
	if outcome.Reply != nil && seesResult {
		view.Result = &approvalResult{Status: outcome.Reply.Status}
		if outcome.Reply.JSON {
			view.Result.Body = outcome.Reply.Body
		}
	}
	if outcome.Reply == nil || seesResult {
		results, err := approvals.Results(ctx, a, held, outcome)
		if err != nil {
			return nil, err
		}
		if view.Items, err = t.itemsToShow(ctx, results); err != nil {
			return nil, err
		}
	}
	return rawjson.Encode(view), nil
}

// itemsToShow leaves out the result of a single call, and what the site said to a member if the agent may no longer see that.
func (t *Task) itemsToShow(ctx context.Context, results []approval.Result) (items []approval.Result, err error) {
	for _, r := range results {
		if r.Item == 0 {
			continue
		}
		if r.For != nil {
			if sees, err := t.maySee(ctx, *r.For); err != nil {
				return nil, err
			} else if !sees {
				r.Status, r.Message, r.Link = 0, "", ""
			}
		}
		items = append(items, r)
	}
	return items, nil
}

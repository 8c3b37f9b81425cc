package pipeline

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/wp/site"
)

// approvalOutcome says what becomes of an approval whose call has been through the steps again.
// It stays pending if something that may pass surely kept the call from running, so that a person can try again.
func approvalOutcome(f *findings, result *Result) (approval.Status, approval.Outcome) {
	switch refusal := result.Refusal; {
	case refusal == nil:
		return answeredOutcome(f)
	case result.Effect >= site.Ran:
		return approval.Unknown, approval.Outcome{Reason: refusal.Text(), RequestID: f.request.ID, For: f.view.reader(), Reply: result.Reply}
	case refusal.Reason == enforce.AgentSuspended:
		return approval.Pending, approval.Outcome{Reason: refusal.Message + " It can be accepted once the agent is resumed."}
	case refusal.Wait() > 0:
		from := time.Now().Add(refusal.Wait()).UTC().Format(time.RFC3339)
		return approval.Pending, approval.Outcome{Reason: fmt.Sprintf("%s It can be accepted again from %s.", refusal.Message, from)}
	case refusal.Status >= http.StatusInternalServerError, errors.Is(refusal, errOvertaken):
		return approval.Pending, approval.Outcome{Reason: refusal.Message}
	default:
		return approval.Void, approval.Outcome{Reason: refusal.Message}
	}
}

// answeredOutcome is approvalOutcome for a call that the site has answered.
func answeredOutcome(f *findings) (approval.Status, approval.Outcome) {
	kept := approval.Outcome{RequestID: f.request.ID, For: f.view.reader(), Reply: f.resolution.replyToKeep(f.answer.reply)}
	for i, o := range f.answer.outcomes {
		switch {
		case o.effect != site.MayHaveRun:
		case f.isBatch() && o.reply != nil:
			kept.Unsure = append(kept.Unsure, i+1)
		default:
			kept.Unsure = []int{0}
		}
	}
	results := kept.Results(f.request.accepted.Route)
	failed := slices.DeleteFunc(slices.Clone(results), func(r approval.Result) bool { return r.Outcome != approval.Failed })
	switch {
	case kept.Unsure != nil:
		kept.Reason = "The site answered with an error, and may have carried out part of the call."
		return approval.Unknown, kept
	case len(failed) == 0:
		return approval.Accepted, kept
	case len(failed) < len(results):
		kept.Reason = fmt.Sprintf("The site refused %d of the batch's %s.", len(failed), text.Count(len(results), "call"))
		return approval.Partial, kept
	}
	if i := slices.IndexFunc(f.answer.outcomes, outcome.refusedForNow); i >= 0 && f.effect() < site.Ran {
		return approval.Pending, approval.Outcome{Reason: fmt.Sprintf("The site refused the call for now: %.500s", results[min(i, len(results)-1)].Message)}
	}
	kept.Reason = "The site refused the call."
	return approval.Failed, kept
}

// refusedForNow reports whether the site's error is of a kind that may pass, such as a full disk or a rate limit.
func (o outcome) refusedForNow() bool {
	// 501 is how WordPress says that a type has no trash.
	failing := o.status >= http.StatusInternalServerError && o.status != http.StatusNotImplemented
	return failing || o.status == http.StatusTooManyRequests || o.errorCode() == "comment_flood"
}

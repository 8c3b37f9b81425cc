package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
)

// This file says what becomes of an approval whose call a person has accepted.

// approvalOutcome is Pending if something that may pass surely kept the call from running, so that a person can try again.
func (x *exchange) approvalOutcome(refused *refusal) (approval.Status, approval.Outcome) {
	switch {
	case refused == nil:
		return x.answeredOutcome()
	case x.anyWrite(mayHaveRun, refused):
		refused.unknown = true
		return approval.Unknown, approval.Outcome{Reason: refused.text(), RequestID: x.id, For: x.reader(), Reply: refused.reply(x)}
	case refused.reason == enforce.AgentSuspended:
		return approval.Pending, approval.Outcome{Reason: refused.message + " It can be accepted once the agent is resumed."}
	case refused.asksToWait():
		return approval.Pending, approval.Outcome{Reason: fmt.Sprintf("%s It can be accepted again from %s.", refused.message, time.Now().Add(refused.wait()).UTC().Format(time.RFC3339))}
	case refused.status >= http.StatusInternalServerError:
		return approval.Pending, approval.Outcome{Reason: refused.message}
	}
	return approval.Void, approval.Outcome{Reason: refused.message}
}

// answeredOutcome is approvalOutcome for a call that the site has answered.
func (x *exchange) answeredOutcome() (approval.Status, approval.Outcome) {
	outcome := approval.Outcome{RequestID: x.id, For: x.reader(), Reply: x.replyToKeep(x.reply)}
	for i, it := range x.items {
		if !it.requirement.Write || x.fateOf(it, nil) != mayHaveRun {
			continue
		}
		if x.isBatch() && it.reply != nil {
			outcome.Unsure = append(outcome.Unsure, i+1)
		} else {
			outcome.Unsure = []int{0}
		}
	}
	results := outcome.Results(x.accepted.Route)
	failed := slices.DeleteFunc(slices.Clone(results), func(r approval.Result) bool { return r.Outcome != approval.Failed })
	switch {
	case outcome.Unsure != nil:
		outcome.Reason = "The site answered with an error, and may have carried out part of the call."
		return approval.Unknown, outcome
	case len(failed) == 0:
		return approval.Accepted, outcome
	case len(failed) < len(results):
		outcome.Reason = fmt.Sprintf("The site refused %d of the batch's %s.", len(failed), text.Count(len(results), "call"))
		return approval.Partial, outcome
	}
	if i := slices.IndexFunc(x.items, x.refusedForNow); i >= 0 && !x.anyWrite(ran, nil) {
		return approval.Pending, approval.Outcome{Reason: fmt.Sprintf("The site refused the call for now: %.500s", results[min(i, len(results)-1)].Message)}
	}
	outcome.Reason = "The site refused the call."
	return approval.Failed, outcome
}

func (x *exchange) anyWrite(f fate, refused *refusal) bool {
	return x.forwarded && slices.ContainsFunc(x.items, func(it *item) bool { return it.requirement.Write && x.fateOf(it, refused) == f })
}

// refusedForNow reports whether the site's error is of a kind that may pass, such as a full disk or a rate limit.
func (x *exchange) refusedForNow(it *item) bool {
	_, status := x.outcomeOf(it)
	// 501 is how WordPress says that a type has no trash.
	passing := status >= http.StatusInternalServerError && status != http.StatusNotImplemented || status == http.StatusTooManyRequests
	return passing || rawjson.String(rawjson.At(it.raw, "code")) == "comment_flood"
}

// postpone notes why the approval is still pending. A person has approvals.expire again, counted from the end of any wait.
func (g *Gateway) postpone(ctx context.Context, x *exchange, refused *refusal, reason string) error {
	until := time.Now().Add(x.setup.config.Approvals.Expire)
	if refused != nil {
		until = until.Add(refused.retryAfter)
	}
	err := g.controls.Approvals.Postpone(context.WithoutCancel(ctx), x.accepted.ID, reason, until)
	return errors.Join(fmt.Errorf("%w: %s", approval.ErrPostponed, reason), err)
}

package mcp

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

// This file words a refusal or an error for a caller that sees no HTTP status or header, and perhaps only the text.

// failureOf is for a result that has a refusal.
func failureOf(result *pipeline.Result) *Failure {
	refusal := result.Refusal
	if refusal.SiteError != nil {
		return SiteFailure(refusal.Status, refusal.SiteError, site.NotSent)
	}
	isFault := refusal.Status >= http.StatusInternalServerError
	failure := &Failure{
		Code: CodeRefused, Text: RefusalText(refusal), Detail: result.Reply.Body, cause: refusal.Message, effect: refusal.Effect,
		refused: !isFault, mayPass: isFault || refusal.Wait() > 0 || refusal.Reason == enforce.AgentSuspended, affectsAll: refusal.AffectsAll(), wait: refusal.Wait(),
	}
	if refusal.Reason == enforce.ApprovalRequired {
		failure.approval, failure.preliminary = refusal.Approval, refusal.Preliminary
	}
	if refusal.Reason == enforce.TooLarge {
		failure.Code = CodeInvalid
	}
	return failure
}

// refusalReply answers a whole message that the SDK has not. The message is nil if it was not read.
func refusalReply(result *pipeline.Result, task pipeline.Request, message Message) *site.Reply {
	failure := failureOf(result)
	if task.Label.Method == http.MethodPost && result.Refusal.Status == http.StatusBadRequest {
		failure.Code = CodeUnreadable
	}
	return &site.Reply{Status: result.Reply.Status, Header: result.Reply.Header, Body: failure.Body(message), JSON: true}
}

// RefusalText has what a REST caller would find in the headers and the data.
func RefusalText(r *pipeline.Refusal) string {
	switch {
	case r.Preliminary && r.Approval != nil:
		return linkFirst(r.Approval) + fmt.Sprintf("%s Nothing has been changed yet. A step that comes before the change is held as approval %s until %s. %s",
			r.Message, r.Approval.ID, r.Approval.ExpiresAt.UTC().Format(time.RFC3339), adviceOnPreliminary(r.Approval))
	case r.Reason == enforce.ApprovalRequired && r.Approval != nil:
		return linkFirst(r.Approval) + fmt.Sprintf("%s It is held as approval %s until %s, and runs by itself if a person accepts it. Nothing has been changed yet. %s",
			r.Message, r.Approval.ID, r.Approval.ExpiresAt.UTC().Format(time.RFC3339), adviceOnHold(r.Approval))
	case r.Wait() > 0 && r.Effect != site.MayHaveRun:
		return fmt.Sprintf("%s Nothing was changed. Do not try again for %s.", r.Message, r.Wait())
	}
	return r.Text()
}

// linkFirst begins a held call's text, because a client may show only the start of it.
func linkFirst(a *pipeline.ApprovalView) string {
	if a.ReviewURL == "" {
		return ""
	}
	return a.ReviewURL + " is where a person can review and accept this. Show them that link. "
}

func adviceOnHold(a *pipeline.ApprovalView) string {
	return fmt.Sprintf("There is no need to retry: for the outcome, ask %s, or the tool approval-status if you have it. The same call again is not held twice.", a.URL)
}

func adviceOnPreliminary(a *pipeline.ApprovalView) string {
	return fmt.Sprintf("The change itself will not follow: send this call again once a person has accepted. To learn that, ask %s, or the tool approval-status if you have it.", a.URL)
}

// SiteFailure passes on an error of WordPress's own, with advice that fits the effect of its call.
func SiteFailure(status int, body jsontext.Value, effect site.Effect) *Failure {
	text := fmt.Sprintf("WordPress answered with status %d (%s): %s", status, rawjson.String(rawjson.At(body, "code")), rawjson.String(rawjson.At(body, "message")))
	for _, param := range rawjson.Members(rawjson.At(body, "data", "params")) {
		text += " " + rawjson.String(param.Value)
	}
	failure := &Failure{Code: CodeRefused, Detail: body, cause: text, effect: effect}
	switch final := status < http.StatusInternalServerError && status != http.StatusTooManyRequests; {
	case final && effect == site.MayHaveRun:
		text += " Sending the same call again will not help. Part of it may have been saved: check the site before sending another."
	case final:
		text += " Sending the same call again will not help."
	case strings.Contains(text, pipeline.AdviceUnknown):
	case effect == site.MayHaveRun:
		text += " " + pipeline.AdviceUnknown
	case effect == site.NotRun && status >= http.StatusInternalServerError:
		text += " Nothing was changed. Sending the same call again will not help while that is so."
	default:
		text += " Trying again later may help."
		failure.mayPass = true
	}
	failure.Text = text
	return failure
}

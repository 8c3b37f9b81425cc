package pipeline

import (
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/site"
)

// Refusal is every way in which a request ends without the site's reply. Only the pipeline makes one.
type Refusal struct {
	Reason  enforce.Reason
	Status  int
	Message string
	// Effect is MayHaveRun for a write that was sent and may have changed the site.
	Effect site.Effect
	// SiteError is WordPress's own error, to send in place of ours.
	SiteError jsontext.Value
	Approval  *ApprovalView
	// Preliminary is set if what is held only prepares a task's write, which its caller must then ask for again.
	Preliminary bool

	// item is the index of the call that was refused.
	item int
	// lacking is the capability that it lacks, and field the path of its invalid input.
	lacking, field string
	lacks          enforce.Lacks
	approvalID     string
	// forMarkup is set if the call would pass without the markup that it adds.
	forMarkup  bool
	blamesSite bool
	// suspends is set if the agent has been suspended for this call.
	suspends   bool
	retryAfter time.Duration
	cause      error
}

func (r *Refusal) Error() string { return r.Message }
func (r *Refusal) Unwrap() error { return r.cause }

// kinds gives each reason its status, and tells a model whether to try again.
var kinds = map[enforce.Reason]struct {
	status int
	advice string
}{
	enforce.CapabilityNotPermitted: {http.StatusForbidden, adviceFinal},
	enforce.ToolNotPermitted:       {http.StatusForbidden, adviceFinal},
	enforce.Unmapped:               {http.StatusForbidden, adviceFinal},
	enforce.NeverAllowed:           {http.StatusForbidden, adviceFinal},
	enforce.PolicyDenied:           {http.StatusForbidden, adviceFinal},
	enforce.ApprovalRequired:       {http.StatusForbidden, "Nothing has been changed yet. Ask data.approval.url for its status, or send the same call again later: it will not be held twice."},
	enforce.ApprovalRejected:       {http.StatusForbidden, adviceFinal},
	enforce.AgentSuspended:         {http.StatusForbidden, "Nothing was changed. No call will work until an operator resumes the agent."},
	enforce.ObjectChanged:          {http.StatusConflict, adviceFinal},
	enforce.ApprovalClosed:         {http.StatusConflict, adviceFinal},
	enforce.RateLimited:            {http.StatusTooManyRequests, adviceWait},
	enforce.BudgetExhausted:        {http.StatusTooManyRequests, adviceWait},
	enforce.NotFound:               {http.StatusNotFound, adviceFinal},
	enforce.PrincipalUnavailable:   {http.StatusUnauthorized, adviceFinal},
	enforce.AmbiguousRequest:       {http.StatusBadRequest, adviceMend},
	enforce.InvalidInput:           {http.StatusBadRequest, adviceMend},
	enforce.TooLarge:               {http.StatusRequestEntityTooLarge, adviceMend},
	enforce.CallerLeft:             {statusCallerLeft, adviceLater},
	enforce.TooSlow:                {http.StatusRequestTimeout, adviceLater},
	enforce.SiteUnavailable:        {http.StatusBadGateway, adviceLater},
	enforce.SiteMisbehaved:         {http.StatusBadGateway, "Nothing was changed. Retrying will not help until an operator has looked."},
	enforce.Unavailable:            {http.StatusServiceUnavailable, adviceLater},
}

// statusCallerLeft is the status that nginx logs for a client that hung up.
const statusCallerLeft = 499

const (
	adviceFinal  = "Nothing was changed, and sending the same call again will not help."
	adviceMend   = "Nothing was changed. Correct the request before sending it again."
	adviceLater  = "Nothing was changed. Trying again later may help."
	adviceWait   = "Nothing was changed. Do not try again before Retry-After has passed."
	adviceMarkup = "Nothing was changed. Send the call again without what it adds, and with the markup that is stored already " +
		"left exactly as it is, in its place. Never delete stored markup to get past this."
	AdviceUnknown = "The write may have happened: check the site before sending it again."
)

func refuse(reason enforce.Reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Status: kinds[reason].status, Message: fmt.Sprintf(format, args...)}
}

func refusalOf(d enforce.Decision) *Refusal {
	r := refuse(d.Reason, "%s", d.Message)
	r.lacking, r.lacks, r.forMarkup = d.Lacking, d.Lacks, d.ForMarkup
	return r
}

func errAudit() *Refusal {
	return refuse(enforce.Unavailable, "The gateway cannot write its audit log.")
}

func errStore() *Refusal {
	return refuse(enforce.Unavailable, "The gateway cannot check tokens at the moment.")
}

func errInternal() *Refusal {
	return refuse(enforce.Unavailable, "The gateway could not handle the call. Its log has the cause.")
}

func errInterrupted() *Refusal {
	return refuse(enforce.Unavailable, "The gateway stopped while this write was under way.").mayHaveRun()
}

// after asks the caller to stay away for a time.
func (r *Refusal) after(wait time.Duration) *Refusal {
	r.retryAfter = wait
	return r
}

func (r *Refusal) because(cause error) *Refusal {
	r.cause = cause
	return r
}

func (r *Refusal) mayHaveRun() *Refusal {
	r.Effect = site.MayHaveRun
	return r
}

// under shows the approval that the call is held under, or answered from.
func (r *Refusal) under(a *ApprovalView) *Refusal {
	r.approvalID, r.Approval = a.ID, a
	return r
}

// about names the item that is refused.
func (r *Refusal) about(s *submission, i int) *Refusal {
	r.item = i
	if s.isBatch {
		r.Message = fmt.Sprintf("Item %d of the batch (%s %s) keeps all of it from running. %s", s.itemNumber(i), s.calls[i].Method, s.calls[i].Route, r.Message)
	}
	return r
}

// Wait is how long the caller is to stay away, in whole seconds. It is 0 for a refusal that does not say.
func (r *Refusal) Wait() time.Duration {
	if r.Status != http.StatusTooManyRequests && r.retryAfter <= 0 {
		return 0
	}
	return max(r.retryAfter+time.Second-1, time.Second).Truncate(time.Second)
}

// Text is what a model is told: the cause, and whether to try again.
func (r *Refusal) Text() string {
	switch {
	case r.Effect == site.MayHaveRun:
		return r.Message + " " + AdviceUnknown
	case r.Wait() > 0:
		return r.Message + " " + adviceWait
	case r.forMarkup:
		return r.Message + " " + adviceMarkup
	}
	return r.Message + " " + kinds[r.Reason].advice
}

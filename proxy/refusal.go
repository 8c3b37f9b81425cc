package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// refusal is every way in which a call ends without the site's reply.
type refusal struct {
	reason  enforce.Reason
	status  int
	message string
	// item is the index of the call that was refused.
	item    int
	lacking string
	// fault is set when the site is to blame.
	fault *site.Fault
	// unknown is set when a write was sent and may have run.
	unknown    bool
	retryAfter time.Duration
	// siteError is WordPress's own error, to send in place of ours.
	siteError jsontext.Value
	// field is the path of invalid input.
	field    string
	approval *approvalView
	// cause is the error that a guard or the adapter's door gave.
	cause error
}

func (r *refusal) Error() string { return r.message }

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
	adviceFinal   = "Nothing was changed, and sending the same call again will not help."
	adviceMend    = "Nothing was changed. Correct the request before sending it again."
	adviceLater   = "Nothing was changed. Trying again later may help."
	adviceWait    = "Nothing was changed. Do not try again before Retry-After has passed."
	adviceUnknown = "The write may have happened: check the site before sending it again."
)

func refuse(reason enforce.Reason, format string, args ...any) *refusal {
	return &refusal{reason: reason, status: kinds[reason].status, message: fmt.Sprintf(format, args...)}
}

func errAudit() *refusal {
	return refuse(enforce.Unavailable, "The gateway cannot write its audit log.")
}

func errInterrupted() *refusal {
	r := refuse(enforce.Unavailable, "The gateway stopped while this write was under way.")
	r.unknown = true
	return r
}

func refusalOf(d enforce.Decision) *refusal {
	r := refuse(d.Reason, "%s", d.Message)
	r.lacking = d.Lacking
	return r
}

// denial is the refusal for an item's decision.
func denial(x *exchange, i int) *refusal {
	it := x.items[i]
	r := refusalOf(it.decision)
	r.about(x, i)
	if !x.isBatch() && r.reason == enforce.NotFound {
		r.siteError = it.requirement.Missing
	}
	return r
}

// about names the item that is refused.
func (r *refusal) about(x *exchange, i int) {
	if r.item = i; x.isBatch() {
		call := x.items[i].call
		r.message = fmt.Sprintf("Item %d of the batch (%s %s) keeps all of it from running. %s", i+1, call.Method, call.Route, r.message)
	}
}

var requestFaults = map[error]enforce.Reason{
	wprest.ErrAmbiguous: enforce.AmbiguousRequest,
	wprest.ErrInvalid:   enforce.InvalidInput,
	wprest.ErrTooLarge:  enforce.TooLarge,
	wprest.ErrTooSlow:   enforce.TooSlow,
	wprest.ErrNotREST:   enforce.NeverAllowed,
}

// refusalFor is the one place where errors become refusals.
func (g *Gateway) refusalFor(x *exchange, err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if noRoom, ok := errors.AsType[*inflight.Refusal](err); ok {
		return x.refusalForRoom(noRoom)
	}
	if untranslated, ok := errors.AsType[*adapter.Error](err); ok {
		r := refuse(untranslated.Reason, "%v", err)
		r.cause = err
		return r
	}
	for kind, reason := range requestFaults {
		if errors.Is(err, kind) {
			return refuse(reason, "%v", err)
		}
	}
	fault, ok := errors.AsType[*site.Fault](err)
	if !ok && errors.Is(err, context.Canceled) {
		return refuse(enforce.Unavailable, "The call was cancelled.")
	} else if !ok {
		g.options.Logger.Error("a call failed", "request_id", x.id, "cause", err)
		if errors.Is(err, syscall.ENOSPC) {
			return refuse(enforce.Unavailable, "The gateway's disk is full.")
		}
		return refuse(enforce.Unavailable, "The gateway could not handle the call. Its log has the cause.")
	}
	r := refuse(enforce.SiteUnavailable, "The site is unavailable: %v.", fault)
	if fault.Misbehaved {
		r = refuse(enforce.SiteMisbehaved, "The site did not answer as WordPress should: %v.", fault)
	}
	r.unknown, r.retryAfter = x.forwarded && x.writes() && fault.Effect == site.MayHaveRun, fault.RetryAfter
	if r.fault = fault; fault.TimedOut {
		r.status = http.StatusGatewayTimeout
	}
	return r
}

// asksToWait is true for a refusal that comes with Retry-After.
func (r *refusal) asksToWait() bool {
	return r.status == http.StatusTooManyRequests || r.retryAfter > 0
}

// wait is retryAfter in whole seconds, and at least one.
func (r *refusal) wait() time.Duration {
	return max(r.retryAfter+time.Second-1, time.Second).Truncate(time.Second)
}

// text is what a model is told: the cause, and whether to try again.
func (r *refusal) text() string {
	if r.unknown {
		return r.message + " " + adviceUnknown
	} else if r.asksToWait() {
		return r.message + " " + adviceWait
	}
	return r.message + " " + kinds[r.reason].advice
}

package pipeline

import (
	"context"
	"errors"
	"net/http"
	"syscall"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/wp/site"
)

// roomRetry is how long a caller that found no room is told to stay away.
const roomRetry = 2 * time.Second

// refusalFor is the one place where the error that ended the steps becomes a refusal.
func (p *Pipeline) refusalFor(ctx context.Context, f *findings, err error) *Refusal {
	r := p.classify(f.request, err)
	if f.effect() >= site.Ran {
		return r.mayHaveRun()
	}
	// Whatever failed once the caller had gone is nobody's fault, unless a write was under way.
	writeUnderWay := r.Effect == site.MayHaveRun || f.effect() != site.NotSent
	if ctx.Err() != nil && r.Status >= http.StatusInternalServerError && !writeUnderWay && f.request.person == "" {
		return refuse(enforce.CallerLeft, "The caller hung up before the answer was ready.")
	}
	return r
}

func (p *Pipeline) classify(request *Request, err error) *Refusal {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r
	}
	if noRoom, ok := errors.AsType[*inflight.Refusal](err); ok {
		return refusalForRoom(noRoom, request.person != "")
	}
	if decision, ok := enforce.DenialOf(err); ok {
		return refusalOf(decision).because(err)
	}
	if fault, ok := errors.AsType[*site.Fault](err); ok {
		return refusalForFault(fault)
	}
	if errors.Is(err, context.Canceled) {
		return refuse(enforce.Unavailable, "The call was cancelled.")
	}
	p.Log.Error("a call failed", "request_id", request.ID, "cause", err)
	if errors.Is(err, syscall.ENOSPC) {
		return refuse(enforce.Unavailable, "The gateway's disk is full.")
	}
	return errInternal()
}

func refusalForFault(fault *site.Fault) *Refusal {
	r := refuse(enforce.SiteUnavailable, "The site is unavailable: %v.", fault)
	if fault.Misbehaved {
		r = refuse(enforce.SiteMisbehaved, "The site did not answer as WordPress should: %v.", fault)
	}
	if fault.TimedOut {
		r.Status = http.StatusGatewayTimeout
	}
	r.blamesSite = true
	return r.after(fault.RetryAfter)
}

// refusalForRoom never says of a write that has been sent that it did not run.
func refusalForRoom(noRoom *inflight.Refusal, forPerson bool) *Refusal {
	switch {
	case noRoom.Sent:
		return refuse(enforce.Unavailable, "%v", noRoom).mayHaveRun()
	// To an accepted call a 429 would be final, where a 503 leaves it pending.
	case noRoom.Own && !forPerson:
		return refuse(enforce.RateLimited, "%v", noRoom).after(roomRetry)
	}
	return refuse(enforce.Unavailable, "%v", noRoom).after(roomRetry)
}

package pipeline

import (
	"context"
	"sync/atomic"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/disk"
	"wp-agent-gateway/wprest"
)

// submission is a request that has been read.
type submission struct {
	*Request
	// sent is the call as it came, and call the one that it stands for. They differ for a call with a channel.
	sent, call *wprest.Call
	channel    Channel
	isBatch    bool
	// calls holds the items of a batch, or else the call.
	calls []*wprest.Call
	// fingerprints is zero until its first use, which most reads never come to.
	fingerprints fingerprints
}

// read returns a submission without calls along with an error that comes after the request was parsed.
func (p *Pipeline) read(ctx context.Context, request *Request, caller *Caller) (*submission, error) {
	sent, err := request.Read(caller)
	if err != nil {
		return nil, err
	}
	s := &submission{Request: request, sent: sent, call: sent, channel: request.channel}
	if err := p.refuseSecrets(request, caller, sent); err != nil {
		return s, err
	}
	if request.Unwrapper != nil {
		wait := waitForSite(ctx)
		call, channel, err := request.Unwrapper.Unwrap(ctx, caller, sent)
		wait.end()
		if err != nil {
			return s, err
		}
		s.call, s.channel = call, channel
	}

	if s.isBatch = s.call.IsBatch(); s.isBatch {
		s.calls, err = s.call.Items(caller.setup.limits)
	} else {
		s.calls = []*wprest.Call{s.call}
	}
	return s, err
}

// readAgain is the Read of a call that the gateway has already. The steps get a copy, since they may drop parameters.
func readAgain(call *wprest.Call) func(*Caller) (*wprest.Call, error) {
	return func(*Caller) (*wprest.Call, error) { return call.With(nil), nil }
}

// ReadLimits returns the limits to read a caller's request under. They bound the agent's uploads under
// way too, since those share a disk with the audit log. Call done when the request has been answered.
func (p *Pipeline) ReadLimits(caller *Caller) (limits wprest.Limits, done func()) {
	limits = caller.setup.limits
	limits.SpoolDir = p.Controls.State.Dir
	var total *atomic.Int64
	var own int64
	limits.Spool = func(bytes int) error {
		if total == nil {
			counter, _ := p.spooled.LoadOrStore(caller.agent.Name, new(atomic.Int64))
			total = counter.(*atomic.Int64)
		}
		own += int64(bytes)
		switch underWay := total.Add(int64(bytes)); {
		case underWay > 2*limits.Upload:
			return refuse(enforce.RateLimited, "This agent's uploads under way are larger than %d bytes together (twice limits.upload).", 2*limits.Upload)
		case underWay > disk.SpaceOf(limits.SpoolDir).Share():
			return refuse(enforce.Unavailable, "The gateway's disk is full for this agent, whose uploads under way may take a quarter of the free space.")
		}
		return nil
	}
	return limits, func() {
		if total != nil {
			total.Add(-own)
		}
	}
}

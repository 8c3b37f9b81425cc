package pipeline

import (
	"context"
	"errors"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/wp/site"
)

// Serve takes a request through the steps, and answers it.
func (p *Pipeline) Serve(ctx context.Context, request *Request, to Recipient) {
	ctx, f := begin(ctx, request)
	defer f.end()

	f.loan = new(inflight.Loan)
	var result *Result
	render := func(err error) *site.Reply {
		result = p.conclude(ctx, f, nil, err)
		return to.Render(result)
	}
	// A call that ends before it has a trip to the site is not answered by the ReverseProxy.
	if err := p.steps(ctx, f, forwardTo(to, render)); result == nil {
		WriteReply(to, render(err))
	}
	p.remember(f, result, to.Finish())
}

// run takes a request through the steps for a tool or a person, who use the reply themselves.
func (p *Pipeline) run(ctx context.Context, request *Request) (*Result, *findings) {
	ctx, f := begin(ctx, request)
	defer f.end()

	result := p.conclude(ctx, f, nil, p.steps(ctx, f, forwardForGateway))
	p.remember(f, result, ctx.Err() == nil)
	return result, f
}

// conclude ends every request: it accounts for the writes, records the outcome and tells the webhooks.
// reply is that of a request that made no call. err is what ended the steps.
func (p *Pipeline) conclude(ctx context.Context, f *findings, reply *site.Reply, err error) *Result {
	defer f.release()

	e := ending{reply: reply}
	if replayed, ok := errors.AsType[*replay](err); ok {
		e.reply, e.replay = replayed.reply, replayed
	} else if err != nil {
		e.refusal = p.refusalFor(ctx, f, err)
	} else if f.answer != nil {
		e.reply = f.answer.reply
	}
	p.accountForWrites(context.WithoutCancel(ctx), f)
	e.refusal = p.record(f, e)
	p.emitEvents(f, e)

	result := &Result{Caller: f.caller, Reply: e.reply, Refusal: e.refusal, Effect: f.effect(), Repeatable: f.turn != nil}
	if f.submission != nil {
		result.Call = f.submission.call
	}
	if e.refusal == nil {
		result.Replayed = e.replay != nil
		return result
	}
	if f.request.withheld && e.refusal.lacking == "unfiltered_html" && f.judgement != nil && f.judgement.ruling.First(enforce.Deny) >= 0 {
		// The decision's own words may quote the markup.
		e.refusal.Message = `The post as it would be saved has markup that needs the "unfiltered_html" capability.`
	}
	result.Reply = e.refusal.reply(f)
	return result
}

// ending is how the steps ended: with a reply, which may be an earlier request's, or with a refusal.
type ending struct {
	reply   *site.Reply
	replay  *replay
	refusal *Refusal
}

// approvalID names the approval that the request is held under, runs under or is answered from.
func (f *findings) approvalID(e ending) string {
	switch {
	case f.request.accepted != nil:
		return f.request.accepted.PublicID()
	case e.refusal != nil:
		return e.refusal.approvalID
	case e.replay != nil:
		return e.replay.approvalID
	}
	return f.approvalAsked
}

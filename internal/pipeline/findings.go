package pipeline

import (
	"context"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/wp/site"
)

// findings are what the steps have returned so far. A step does not set them; the function that runs it does.
// A field is zero until its step has run, and the record of a refusal shows as much as there is.
type findings struct {
	request *Request
	watch   stopwatch
	visit   site.Visit
	// loan is nil unless the reply is sent before the call ends.
	loan *inflight.Loan

	caller     *Caller
	submission *submission
	turn       *repeat.Turn
	view       *view
	lock       *lock
	resolution *resolution
	judgement  *judgement
	cleared    *cleared
	spends     []string  // by item, the id of its units of the budgets
	changes    []*change // by item
	answer     *answer
	// approvalAsked is the approval that a task has been asked about.
	approvalAsked string
}

// begin returns empty findings, and the context in which their call's waits and slot are counted.
func begin(ctx context.Context, request *Request) (context.Context, *findings) {
	f := &findings{request: request}
	return f.visit.In(f.watch.start(ctx)), f
}

// release frees the site's slot and the objects, which need not wait for the reply to be sent.
func (f *findings) release() {
	f.visit.Leave()
	f.lock.unlock()
}

// startOver forgets what was found under a configuration that has been replaced.
func (f *findings) startOver() {
	f.release()
	f.view, f.lock, f.resolution = nil, nil, nil
}

// end frees all that the call holds, once it has been answered.
func (f *findings) end() {
	f.release()
	if f.turn != nil {
		f.turn.Leave()
	}
	if f.submission != nil {
		f.submission.sent.Close()
	}
	f.loan.Return()
}

// borrowing returns the context for the trip and its reply. Nothing keeps the rows that a read returns, so their buffers can be used again.
func (f *findings) borrowing(ctx context.Context) context.Context {
	if f.writes() || f.turn != nil || f.resolution.channel != nil || f.resolution.items[0].requirement.Rows == nil {
		return ctx
	}
	return f.loan.In(ctx)
}

// items returns the request's calls with all that is known of each.
func (f *findings) items() []item {
	switch {
	case f.judgement != nil:
		return f.judgement.items
	case f.resolution != nil:
		return f.resolution.items
	case f.submission == nil:
		return nil
	}
	items := make([]item, len(f.submission.calls))
	for i, call := range f.submission.calls {
		items[i].call = call
	}
	return items
}

// decision is the one on an item. It has no reason if the item was never decided.
func (f *findings) decision(i int) enforce.Decision {
	if f.judgement == nil || len(f.judgement.items) == 0 {
		return enforce.Decision{}
	}
	return f.judgement.ruling.Calls[i]
}

func (f *findings) isBatch() bool { return f.submission != nil && f.submission.isBatch }

func (f *findings) writes() bool { return f.resolution != nil && f.resolution.writes() }

// forwarded reports whether the site was asked, or would have been had it been reachable.
func (f *findings) forwarded() bool { return f.answer != nil && !f.answer.local }

// effect joins those of the request's writes.
func (f *findings) effect() (joined site.Effect) {
	if f.answer != nil {
		for _, o := range f.answer.outcomes {
			joined = max(joined, o.effect)
		}
	}
	return joined
}

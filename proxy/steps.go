package proxy

import (
	"context"
	"net/http"

	"wp-agent-gateway/enforce"
)

type step func(*Gateway, context.Context, *exchange) error

// run is the one path of every call. It ends with x.reply set, or with a refusal.
func (g *Gateway) run(ctx context.Context, x *exchange) *refusal {
	return g.take(ctx, x,
		(*Gateway).authenticate,     // 1. a token becomes a principal, unless it is suspended or too fast
		(*Gateway).read,             // 2. the request becomes a call
		(*Gateway).recall,           //    a repeat gets the first result, and ends here
		(*Gateway).resolve,          // 3. what it needs; it locks its object, gets a slot at the site and looks up
		(*Gateway).recallAgain,      //    so does one whose approval was accepted meanwhile
		(*Gateway).decide,           // 4. curation, then the ceiling and the user's own rights
		(*Gateway).checkGuard,       //    an undo or an amendment still fits its object
		(*Gateway).refuseLosses,     //    and WordPress would strip nothing from it
		(*Gateway).validate,         // 5. a tool's input
		(*Gateway).confirmTie,       //    and, behind the MCP Adapter, that its name is that tool's
		(*Gateway).recheck,          // A built-in tool drops from its write what has changed since it looked.
		(*Gateway).hold,             // 6. what needs a person waits, with a preview
		(*Gateway).reserve,          // 7. budget
		(*Gateway).recordAcceptance, //    a person's word is on record before their call
		(*Gateway).recordRunning,    // 8. no record, no write
		(*Gateway).forward,          // 9. once
		(*Gateway).shape,            // 10. the reply, which take then records and tells of
	)
}

// judgeTool takes a tools/call as far as it can go without a call. Each call that its tool then makes takes run.
func (g *Gateway) judgeTool(ctx context.Context, x *exchange) *refusal {
	return g.try(ctx, x, (*Gateway).authenticate, (*Gateway).resolveTool, (*Gateway).decide)
}

// take tries the steps, and settles and records the outcome either way.
func (g *Gateway) take(ctx context.Context, x *exchange, steps ...step) *refusal {
	defer func() { x.unlock() }()
	defer x.visit.Leave()
	ctx = x.visit.In(ctx)
	refused := g.try(ctx, x, steps...)
	g.settle(context.WithoutCancel(ctx), x, refused)
	refused = g.record(x, refused)
	g.tell(x, refused)
	return refused
}

// rehearse tries steps that change nothing, and records nothing.
func (g *Gateway) rehearse(ctx context.Context, x *exchange, steps ...step) *refusal {
	defer func() { x.unlock() }()
	defer x.visit.Leave()
	return g.try(x.visit.In(ctx), x, steps...)
}

// try runs steps until one fails, or finds that the call has been answered before.
func (g *Gateway) try(ctx context.Context, x *exchange, steps ...step) *refusal {
	for _, step := range steps {
		if err := step(g, ctx, x); err != nil {
			refused := g.refusalFor(x, err)
			// Whatever failed once the caller had gone is nobody's fault, unless a write was under way.
			if ctx.Err() != nil && refused.status >= http.StatusInternalServerError && !refused.unknown && x.operator == "" && (!x.forwarded || !x.writes()) {
				return refuse(enforce.CallerLeft, "The caller hung up before the answer was ready.")
			}
			return refused
		}
		if x.repeats != "" {
			break
		}
	}
	return nil
}

// decide is step 4.
func (*Gateway) decide(_ context.Context, x *exchange) error {
	var refused error
	// A built-in tool is judged as well as its calls: it may make none, or only ones that anyone may.
	if x.tool != nil && x.tool.BuiltIn != nil {
		if x.offer = x.subject.DecideOffer(x.tool.Least); x.offer.Verdict != enforce.Allow {
			refused = refusalOf(x.offer)
		}
	}
	for i, it := range x.items {
		it.decision = x.subject.Decide(it.call, &it.requirement.Requirement)
		if it.decision.Verdict == enforce.Deny && refused == nil {
			refused = denial(x, i)
		}
	}
	return refused
}

package proxy

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/shape"
	"wp-agent-gateway/wprest"
)

type step func(*Gateway, context.Context, *exchange) error

// run is the one path of every call. It ends with x.reply set, or with a refusal.
func (g *Gateway) run(ctx context.Context, x *exchange) *refusal {
	return g.take(ctx, x,
		(*Gateway).authenticate,  // 1. a token becomes a principal, unless it is suspended or too fast
		(*Gateway).read,          // 2. the request becomes a call
		(*Gateway).recall,        //    a repeat gets the first result, and ends here
		(*Gateway).resolve,       // 3. what it needs; its object is looked up and locked
		(*Gateway).recallAgain,   //    so does one whose approval was accepted meanwhile
		(*Gateway).decide,        // 4. curation, then the ceiling and the user's own rights
		(*Gateway).validate,      // 5. a tool's input
		(*Gateway).hold,          // 6. what needs a person waits, with a preview
		(*Gateway).reserve,       // 7. budget
		(*Gateway).recordRunning, // 8. no record, no write
		(*Gateway).forward,       // 9. once
		(*Gateway).shape,         // 10. the reply, which take then records and tells of
	)
}

// take tries the steps, and settles and records the outcome either way.
func (g *Gateway) take(ctx context.Context, x *exchange, steps ...step) *refusal {
	defer func() { x.unlock() }()
	refused := g.try(ctx, x, steps...)
	g.settle(context.WithoutCancel(ctx), x, refused)
	refused = g.record(x, refused)
	g.tell(x, refused)
	return refused
}

// try runs steps until one fails, or finds that the call has been answered before.
func (g *Gateway) try(ctx context.Context, x *exchange, steps ...step) *refusal {
	for _, step := range steps {
		if err := step(g, ctx, x); err != nil {
			return g.refusalFor(x, err)
		}
		if x.repeats != "" {
			break
		}
	}
	return nil
}

func (*Gateway) read(_ context.Context, x *exchange) (err error) {
	if x.call, err = x.read(); err != nil {
		return err
	}
	x.atEnd(x.call.Close)
	if x.holdsToken() {
		return refuse(enforce.InvalidInput, "The call holds the agent's own token, which must never reach the site. Send it only in the Authorization header.")
	}
	calls := []*wprest.Call{x.call}
	if x.call.IsBatch() {
		x.door = audit.Batch
		if calls, err = x.call.Items(x.setup.limits); err != nil {
			return err
		}
	}
	for _, call := range calls {
		x.items = append(x.items, &item{call: call})
	}
	return nil
}

// holdsToken looks for the token's signature, which is the part that is secret.
func (x *exchange) holdsToken() bool {
	signature := x.bearer[strings.LastIndexByte(x.bearer, '.')+1:]
	if signature == "" {
		return false
	}
	for name, value := range x.call.Params {
		if strings.Contains(name, signature) || bytes.Contains(value, []byte(signature)) {
			return true
		}
	}
	for _, file := range x.call.Files {
		if strings.Contains(strings.ToLower(file.Field+file.Name+file.Type), strings.ToLower(signature)) {
			return true
		}
	}
	return strings.Contains(x.call.Route, signature)
}

func (g *Gateway) resolve(ctx context.Context, x *exchange) error {
	if err := x.identify(ctx); err != nil {
		return err
	}
	calls := x.calls()
	if err := g.lockObjects(ctx, x, calls); err != nil {
		return err
	}
	if x.isBatch() {
		calls = append(calls, x.call)
	}
	requirements, err := x.session.Resolve(ctx, calls...)
	if err != nil {
		return err
	}
	for i, it := range x.items {
		if it.requirement = requirements[i]; x.isBatch() {
			it.requirement.Include(requirements[len(x.items)])
		}
	}
	return nil
}

// recallAgain keeps a retry from being judged on what its own approval has just done to the object.
func (g *Gateway) recallAgain(ctx context.Context, x *exchange) error {
	if x.operator != "" || !x.writes() {
		return nil
	}
	_, err := g.recallApproval(ctx, x)
	return err
}

// lockObjects keeps other calls from changing an object between its look-up and its write.
func (g *Gateway) lockObjects(ctx context.Context, x *exchange, calls []*wprest.Call) error {
	var names []string
	for _, call := range calls {
		if object := ceilingmap.Object(call); object != "" {
			names = append(names, x.agent.Site+object)
		}
	}
	if names == nil {
		return nil
	}
	defer x.waitForSite()()
	ctx, cancel := context.WithTimeout(ctx, x.setup.config.Limits.SiteTimeout)
	defer cancel()
	unlock, err := g.objects.Lock(ctx, names...)
	if err != nil {
		return refuse(enforce.SiteUnavailable, "The site is still busy with another write to the same object.")
	}
	x.unlock = unlock
	return nil
}

func (*Gateway) decide(_ context.Context, x *exchange) error {
	var refused error
	for i, it := range x.items {
		it.decision = x.subject.Decide(it.call, it.requirement)
		if it.decision.Verdict == enforce.Deny && refused == nil {
			refused = denial(x, i)
		}
	}
	return refused
}

func (g *Gateway) validate(_ context.Context, x *exchange) error {
	for _, it := range x.items {
		r := it.requirement
		if r.Catalog {
			if _, _, ok := shape.Paging(it.call.Params); !ok {
				return refuse(enforce.InvalidInput, "page must be a number from 1, and per_page one from 1 to 100.")
			}
		}
		if r.Tool == nil || r.Describes {
			continue
		}
		var unspellable error
		if it.call.Reads() || it.call.Method == http.MethodDelete {
			unspellable = it.call.InputInQuery(r.Tool.InputSchema)
		}
		if fault := g.schemas.Check(r.Tool.InputSchema, it.call.Params["input"]); fault != nil {
			refused := refuse(enforce.InvalidInput, "The ability's input is invalid at %s: %s", fault.Path, fault.Problem)
			refused.field = fault.Path
			return refused
		}
		if unspellable != nil {
			return unspellable
		}
	}
	return nil
}

func (g *Gateway) recordRunning(ctx context.Context, x *exchange) error {
	if !x.writes() {
		return nil
	}
	if err := g.keepBefore(ctx, x); err != nil {
		return err
	}
	if err := x.expectCrash(ctx); err != nil {
		return err
	}
	records := x.records()
	for i := range records {
		records[i].Phase = audit.Running
	}
	if g.audit.Commit(records...) != nil {
		return errAudit()
	}
	return nil
}

func (*Gateway) forward(ctx context.Context, x *exchange) (err error) {
	shaper, outbound := x.shaper(), make([]*wprest.Call, len(x.items))
	for i, it := range x.items {
		it.plan = shaper.Plan(it.call, it.requirement)
		outbound[i] = it.plan.Outbound()
	}
	call := outbound[0]
	if x.isBatch() {
		call = x.call.WithItems(outbound)
	}
	if x.writes() {
		// A write runs to its end and is recorded, even if its caller hangs up.
		ctx = context.WithoutCancel(ctx)
	}
	defer x.waitForSite()()
	x.forwarded = true
	if x.items[0].requirement.Catalog {
		x.reply, err = x.agent.account.ForwardAllPages(ctx, call)
	} else {
		x.reply, err = x.agent.account.Forward(ctx, call, x.writes())
	}
	return err
}

func (g *Gateway) shape(ctx context.Context, x *exchange) (err error) {
	if x.isBatch() {
		return x.shapeBatch(ctx)
	}
	it := x.items[0]
	if x.reply.JSON {
		it.raw = x.reply.Body
	}
	var need *ceilingmap.Need
	if x.reply, need, err = x.shaper().Reply(ctx, it.plan, x.reply); err != nil {
		return err
	}
	if it.reply = x.reply; need == nil {
		return nil
	}
	// A read of one object is decided on its reply, before any byte of it is sent.
	it.requirement.Needs = append(it.requirement.Needs, *need)
	if err := g.decide(ctx, x); err != nil {
		return err
	}
	return g.hold(ctx, x)
}

func (x *exchange) shapeBatch(ctx context.Context) error {
	plans := make([]*shape.Plan, len(x.items))
	for i, it := range x.items {
		plans[i] = it.plan
	}
	reply, replies, err := x.shaper().Batch(ctx, plans, x.reply)
	if err != nil {
		return err
	}
	if x.reply.Status < http.StatusBadRequest {
		for i, response := range slices.Collect(rawjson.Elements(rawjson.At(x.reply.Body, "responses"))) {
			x.items[i].raw = rawjson.At(response, "body")
		}
	}
	x.reply = reply
	for i, it := range x.items {
		it.reply = replies[i]
	}
	return nil
}

package proxy

import (
	"context"
	"net/http"
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// forward is step 9.
func (*Gateway) forward(ctx context.Context, x *exchange) (err error) {
	if answered, err := x.forwardAsVisitor(ctx); answered || err != nil {
		return err
	}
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
	if x.carrier != nil {
		return x.carry(ctx)
	}
	x.forwarded = true
	if x.items[0].requirement.Catalog {
		x.reply, err = x.agent.account.ForwardAllPages(ctx, call)
	} else {
		x.reply, err = x.agent.account.Forward(ctx, call, x.writes())
	}
	return err
}

// shape is step 10.
func (g *Gateway) shape(ctx context.Context, x *exchange) (err error) {
	if x.isBatch() {
		return x.shapeBatch(ctx)
	} else if x.carrier != nil {
		x.shapeCarried()
		return nil
	}
	it := x.items[0]
	if x.reply.JSON {
		it.raw = x.reply.Body
	}
	var need *ceilingmap.Need
	if x.reply, need, err = x.shaper().Reply(ctx, it.plan, x.reply); err != nil {
		return err
	}
	if it.reply = x.reply; x.writes() && x.reply.Status >= http.StatusInternalServerError && x.fateOf(it, nil) == mayHaveRun {
		warnOfUnknown(x.reply)
	}
	if need == nil {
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

// warnOfUnknown adds to WordPress's own error what it does not say: that it may have saved first.
func warnOfUnknown(reply *site.Reply) {
	if !reply.JSON {
		return
	}
	fields := rawjson.Members(reply.Body)
	if message := rawjson.String(fields.Get("message")); message != "" {
		fields.Replace("message", rawjson.Quote(message+" "+adviceUnknown))
		fields.Replace("data", append(rawjson.Members(fields.Get("data")).Without("outcome"), rawjson.Member{Name: "outcome", Value: rawjson.Quote("unknown")}).Value())
		reply.Body = fields.Value()
	}
}

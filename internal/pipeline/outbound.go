package pipeline

import (
	"context"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// outbound is a request that is ready to be sent.
type outbound struct {
	// trip is nil if reply or failure is known without one.
	trip    *site.Trip
	reply   *site.Reply
	failure error
	// local is set when the reply is not the site's.
	local bool
	// plans say, by item, what is asked of the site and how its reply is cut down.
	plans []*shape.Plan
}

// prepare chooses how a request goes to the site: through its channel, as a visitor, or as the agent's user.
func prepare(ctx context.Context, j recorded) *outbound {
	j.objects.frozen = true
	if j.writes() {
		// A write runs to its end and is recorded, even if its caller hangs up.
		ctx = context.WithoutCancel(ctx)
	}
	out := new(outbound)
	switch {
	case j.channel != nil:
		if out.reply = j.channel.Local(); out.reply != nil {
			out.local = true
			break
		}
		defer waitForSite(ctx).end()
		out.trip, out.reply, out.failure = j.channel.Prepare(ctx, j.agent.account.Client, j.items[0].call, j.writes())
	case j.items[0].requirement.Sender != ceilingmap.User && j.subject.Bounded():
		out.trip = out.asVisitor(ctx, j.resolution)
	default:
		out.trip = out.asUser(ctx, j.resolution)
	}
	return out
}

func (out *outbound) asUser(ctx context.Context, r *resolution) *site.Trip {
	shaper, calls := r.shaper(), make([]*wprest.Call, len(r.items))
	out.plans = make([]*shape.Plan, len(r.items))
	for i, it := range r.items {
		out.plans[i] = shaper.Plan(it.call, it.requirement)
		calls[i] = out.plans[i].Outbound()
	}
	call := calls[0]
	if r.isBatch {
		call = r.call.WithItems(calls)
	}
	if r.items[0].requirement.Catalog {
		return r.agent.account.AllPagesTrip(ctx, call)
	}
	return r.agent.account.Trip(ctx, call, r.writes())
}

func (r *resolution) shaper() *shape.Shaper {
	return &shape.Shaper{Session: r.session, Subject: r.subject, Base: r.Base, Offers: r.agent.offersFor(r.session.Map, r.token)}
}

package proxy

import (
	"context"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/wprest"
)

// resolve is step 3. A body can take minutes to arrive and a lock or a slot as long to
// come free, so it ends by admitting the caller again, and starts over after a reload.
func (g *Gateway) resolve(ctx context.Context, x *exchange) error {
	for {
		if err := g.resolveOnce(ctx, x); err != nil {
			return err
		}
		if err := x.queue(ctx); err != nil {
			return err
		}
		judgedUnder := x.setup
		if err := g.admit(ctx, x); err != nil || x.setup == judgedUnder {
			return err
		}
		x.visit.Leave()
		x.unlock()
		x.stored = nil
		for _, it := range x.items {
			*it = item{call: it.call}
		}
	}
}

func (g *Gateway) resolveOnce(ctx context.Context, x *exchange) error {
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
		it.requirement.Via = x.via
		if x.isBatch() {
			it.requirement.BarVisitor("a batch goes as one request, so send it alone")
		}
		if x.subject.Bounded() {
			it.requirement.DropUnchanged(it.call)
		}
	}
	if x.carrier != nil {
		return x.resolveCarrier(ctx)
	}
	return nil
}

// lockObjects keeps other calls, in any process, from changing an object between its look-up and its write.
func (g *Gateway) lockObjects(ctx context.Context, x *exchange, calls []*wprest.Call) error {
	var names []string
	for _, call := range calls {
		if object := ceilingmap.Object(call); object != "" && object != x.holding {
			names = append(names, x.agent.Site+object)
		}
	}
	if names == nil {
		return nil
	}
	defer x.waitForSite()()
	ctx, cancel := context.WithTimeout(ctx, x.setup.config.Limits.SiteTimeout)
	defer cancel()
	held, err := g.objects.Hold(ctx, names...)
	if err != nil && ctx.Err() != nil {
		return refuse(enforce.SiteUnavailable, "The site is still busy with another write to the same object.")
	} else if err != nil {
		return err
	}
	x.unlock, x.lockChecks = held.Unlock, append(x.lockChecks, held.Check)
	return nil
}

// checkLocks keeps a write from starting after a fault of the database has let another replica in.
func (x *exchange) checkLocks() error {
	for _, check := range x.lockChecks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

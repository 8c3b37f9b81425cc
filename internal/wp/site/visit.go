package site

import (
	"context"

	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/wprest"
)

// Visit is one call's use of a site. It takes a slot at its first request and keeps it, so
// that no queue comes between a look-up and its write, or a write and the reading of what it left.
// Whoever is in a visit must not wait for a lock or a description, which may be waiting for a slot.
//
// The zero value is ready, for one goroutine at a time.
type Visit struct {
	held  *slots
	queue *queue
	// lookedUp counts the bytes of the look-ups that the call keeps.
	lookedUp int64
	wrote    bool
}

type visitKey struct{}

// In returns a context whose requests belong to the visit. All others count as the gateway's own.
func (v *Visit) In(ctx context.Context) context.Context { return context.WithValue(ctx, visitKey{}, v) }

func visitOf(ctx context.Context) *Visit {
	visit, _ := ctx.Value(visitKey{}).(*Visit)
	return visit
}

// Enter takes the visit's slot, unless it has one. The slot counts for the agent of the context's [inflight.Claim].
func (v *Visit) Enter(ctx context.Context, s *Site) *Fault {
	if v.held != nil {
		return nil
	}
	queue := s.slots.queueOf(inflight.From(ctx).Agent())
	fault := s.slots.take(ctx, queue, s.limits.SiteTimeout)
	if fault == nil {
		v.held, v.queue = s.slots, queue
	}
	return fault
}

// Leave gives up the visit's slot, if it has one.
func (v *Visit) Leave() {
	if v.held != nil {
		v.held.release(v.queue)
	}
	*v = Visit{}
}

// Forget says that the call has not kept so many bytes of its look-ups.
func (v *Visit) Forget(bytes int) { v.lookedUp -= int64(bytes) }

// countLookup bounds what a call looks up before it is sent. What it looks up afterwards is the same objects again.
func (s *Site) countLookup(ctx context.Context, reply *Reply) error {
	visit := visitOf(ctx)
	if visit == nil || visit.wrote {
		return nil
	}
	visit.lookedUp += int64(len(reply.Body))
	if visit.lookedUp > s.limits.Reply {
		return wprest.Refuse(wprest.ErrTooLarge, "The objects that this call is about are larger than %d bytes together (limits.reply). Send it in parts.", s.limits.Reply)
	}
	return nil
}

// noteAsking comes before each request. It notes a write, because the reads after it tell what became of it, and must not be refused for lack of memory.
func noteAsking(ctx context.Context, writes bool) *Fault {
	if err := inflight.From(ctx).Asking(writes); err != nil {
		return TransportFault(err)
	}
	if visit := visitOf(ctx); writes && visit != nil {
		visit.wrote = true
	}
	return nil
}

// takeSlot waits for the slot of one request, and returns the context to send it with.
func (s *Site) takeSlot(ctx context.Context) (_ context.Context, leave func(), _ *Fault) {
	visit := visitOf(ctx)
	if visit == nil {
		return ctx, func() { s.slots.release(&s.slots.own) }, s.slots.take(ctx, &s.slots.own, s.limits.SiteTimeout)
	}
	if ctx.Err() != nil {
		return nil, nil, TransportFault(ctx.Err())
	}
	// PHP works on when its client hangs up, so hanging up must not free the slot.
	return context.WithoutCancel(ctx), func() {}, visit.Enter(ctx, s)
}

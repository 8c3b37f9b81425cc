package proxy

import (
	"context"
	"errors"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/repeat"
	"wp-agent-gateway/internal/site"
)

// recall comes before the call is judged, because the first write has changed
// what the judgement would be: what it deleted is gone, and what it published is no draft.
func (g *Gateway) recall(ctx context.Context, x *exchange) error {
	if x.operator != "" || x.call.Reads() && x.idempotencyKey == "" {
		return nil
	}
	x.fingerprint = repeat.Fingerprint(x.call, x.token.Only)
	defer x.waitForSite()()
	ctx, cancel := context.WithTimeout(ctx, 2*x.setup.config.Limits.SiteTimeout)
	defer cancel()
	turn, err := g.repeats.Await(ctx, x.agent.Name, x.idempotencyKey, x.fingerprint)
	switch {
	case errors.Is(err, repeat.ErrKeyReused):
		return refuse(enforce.InvalidInput, "This Idempotency-Key was used for a different call. Give each write a key of its own.")
	case err != nil && ctx.Err() != nil:
		return refuse(enforce.SiteUnavailable, "The site is still busy with an identical write.")
	case err != nil:
		return err
	}
	x.turn = turn
	x.atEnd(turn.Leave)
	if turn.Earlier != nil {
		x.repeats, x.reply = turn.Earlier.RequestID, &turn.Earlier.Reply
		return nil
	}
	_, err = g.recallApproval(ctx, x)
	return err
}

// expectCrash leaves the answer that a keyed repeat gets if the gateway dies during the write.
func (x *exchange) expectCrash(ctx context.Context) error {
	if x.turn == nil || !x.turn.Keyed() {
		return nil
	}
	return x.turn.Keep(ctx, repeat.Result{RequestID: x.id, Reply: *errInterrupted().reply(x)})
}

// remember keeps what the caller was sent, where a repeat may come for it.
func (g *Gateway) remember(x *exchange, reply *site.Reply, refused *refusal, delivered bool) {
	if x.turn == nil {
		return
	}
	var result *repeat.Result
	if x.forwarded && x.writes() && (refused == nil || refused.unknown) {
		result = &repeat.Result{RequestID: x.id, Reply: *reply}
	}
	if err := x.turn.Finish(context.Background(), result, delivered); err != nil {
		g.options.Logger.Error("a write's result could not be kept for its repeats", "request_id", x.id, "cause", err)
	}
}

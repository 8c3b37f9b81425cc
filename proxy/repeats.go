package proxy

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// recall comes before the call is judged, because the first write has changed
// what the judgement would be: what it deleted is gone, and what it published is no draft.
func (g *Gateway) recall(ctx context.Context, x *exchange) error {
	if x.operator != "" || x.call.Reads() && x.idempotencyKey == "" {
		return nil
	}
	fingerprint := g.takeFingerprint(x)
	defer x.waitForSite()()
	ctx, cancel := context.WithTimeout(ctx, 2*x.setup.config.Limits.SiteTimeout)
	defer cancel()
	turn, err := g.repeats.Await(ctx, x.agent.Name, x.idempotencyKey, fingerprint)
	switch {
	case errors.Is(err, repeat.ErrKeyReused):
		return refuse(enforce.InvalidInput, "This Idempotency-Key was used for a different call. Give each write a key of its own.")
	case errors.Is(err, repeat.ErrTooMany):
		refused := refuse(enforce.SiteUnavailable, "This agent already has %d writes under way.", repeat.MostTurns)
		refused.retryAfter = time.Second
		return refused
	case err != nil && ctx.Err() != nil:
		return refuse(enforce.SiteUnavailable, "The site is still busy with an identical write.")
	case err != nil:
		return err
	}
	x.turn, x.lockChecks = turn, append(x.lockChecks, turn.Check)
	x.atEnd(turn.Leave)
	if turn.Earlier != nil {
		return x.answerWith(turn.Earlier.RequestID, &turn.Earlier.Reply, turn.Earlier.For)
	}
	_, err = g.recallApproval(ctx, x)
	return err
}

// takeFingerprint returns what the call's repeats are known by, and notes what its approval is known by.
// They differ for an amendment, whose repeat would make another call of the post that the first has changed.
// Only a key overrides that for its approval, which it otherwise shares with the same call over REST.
func (g *Gateway) takeFingerprint(x *exchange) string {
	of := func(call wprest.Call, kind string) string {
		call.Route += kind // after a newline, which no request's route can have
		return g.repeats.Fingerprint(&call, x.token.Only)
	}
	var carrier string // the same call with another carrier has another kind of reply
	if x.carrier != nil {
		carrier = "\n" + string(encode(x.carrier))
	}
	if x.fingerprint = of(*x.call, carrier); x.amendment == nil {
		return x.fingerprint
	}
	asked := of(*x.amendment, "\namendment")
	if x.idempotencyKey != "" {
		x.fingerprint = asked
	}
	return asked
}

// answerWith gives the caller the reply to an earlier request, in place of running its call.
func (x *exchange) answerWith(requestID string, reply *site.Reply, madeFor repeat.Reader) error {
	if !x.maySee(madeFor) {
		return refuse(enforce.CapabilityNotPermitted,
			"This call ran before, with status %d. Its reply is withheld, because the agent's ceiling or user has changed since.", reply.Status)
	}
	x.repeats, x.reply = requestID, reply
	return nil
}

func (x *exchange) reader() repeat.Reader {
	reader := repeat.Reader{Site: x.agent.Site, User: x.agent.User, UserID: x.subject.Principal.ActingUserID}
	for capability := range x.subject.UserCapabilities {
		if x.subject.Can(capability) {
			reader.Capabilities = append(reader.Capabilities, capability)
		}
	}
	return reader
}

func (x *exchange) maySee(madeFor repeat.Reader) bool {
	sameAccount := madeFor.Site == x.agent.Site && madeFor.User == x.agent.User
	return sameAccount && enforce.MaySeeAgain(x.agent.principalFor(madeFor.UserID, x.token), madeFor.Capabilities)
}

// recallAgain keeps a retry from being judged on what its own approval has just done to the object.
func (g *Gateway) recallAgain(ctx context.Context, x *exchange) error {
	if x.operator != "" || !x.writes() {
		return nil
	}
	_, err := g.recallApproval(ctx, x)
	return err
}

// expectCrash leaves the answer that a keyed repeat gets if the gateway dies during the write.
func (x *exchange) expectCrash(ctx context.Context) error {
	if x.turn == nil || !x.turn.Keyed() {
		return nil
	}
	return x.turn.Claim(ctx, repeat.Result{RequestID: x.id, Reply: *errInterrupted().reply(x), For: x.reader()})
}

// remember keeps what the caller was sent, where a repeat may come for it.
func (g *Gateway) remember(x *exchange, reply *site.Reply, refused *refusal, delivered bool) {
	if x.turn == nil {
		return
	}
	var result *repeat.Result
	if x.forwarded && x.writes() && (refused == nil || refused.unknown) && (x.turn.Keyed() || !delivered) {
		result = &repeat.Result{RequestID: x.id, Reply: *x.replyToKeep(reply), For: x.reader()}
	}
	if err := x.turn.Finish(context.Background(), result, delivered); err != nil {
		g.options.Logger.Error("a write's result could not be kept for its repeats", "request_id", x.id, "cause", err)
	}
}

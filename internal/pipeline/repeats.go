package pipeline

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// replay ends the steps with the reply to an earlier request.
type replay struct {
	requestID string
	// approvalID is set if that request ran when a person accepted it.
	approvalID string
	reply      *site.Reply
}

func (r *replay) Error() string { return "Answered with the result of request " + r.requestID + "." }

// fingerprints are the same for the same call again.
type fingerprints struct {
	// asked covers what the agent asked for, and whole the call that is sent. They differ for an amendment.
	asked, whole string
}

// fingerprintsOf knows an amendment by its edits, since its repeat would make another call of a post that has changed.
func (p *Pipeline) fingerprintsOf(s *submission, token *authn.Token) fingerprints {
	if s.fingerprints.asked != "" {
		return s.fingerprints
	}
	of := func(call wprest.Call, kind string) string {
		call.Route += kind // It starts with a newline, which no request's route can have.
		return p.repeats.Fingerprint(&call, token.Only)
	}
	var channel string // The same call through another channel has another kind of reply.
	if s.channel != nil {
		channel = "\n" + string(s.channel.Save())
	}
	whole := of(*s.call, channel)
	s.fingerprints = fingerprints{asked: whole, whole: whole}
	if s.amendment != nil {
		s.fingerprints.asked = of(*s.amendment.asked, "\namendment")
	}
	return s.fingerprints
}

// awaitTurn waits until no identical call is under way. The turn is nil for a call that is never answered from an earlier one.
func (p *Pipeline) awaitTurn(ctx context.Context, caller *Caller, s *submission) (*repeat.Turn, error) {
	if s.person != "" || s.call.Reads() && s.IdempotencyKey == "" {
		return nil, nil
	}
	fingerprint := p.fingerprintsOf(s, caller.token).asked
	defer waitForSite(ctx).end()
	ctx, cancel := withRepeatTimeout(ctx, caller)
	defer cancel()

	turn, err := p.repeats.Await(ctx, caller.agent.Name, s.IdempotencyKey, fingerprint)
	switch {
	case errors.Is(err, repeat.ErrKeyReused):
		return nil, refuse(enforce.InvalidInput, "This Idempotency-Key was used for a different call. Give each write a key of its own.")
	case errors.Is(err, repeat.ErrTooMany):
		return nil, refuse(enforce.SiteUnavailable, "This agent already has %d writes under way.", repeat.MostTurns).after(time.Second)
	case err != nil && ctx.Err() != nil:
		return nil, refuse(enforce.SiteUnavailable, "The site is still busy with an identical write.")
	}
	return turn, err
}

// withRepeatTimeout gives the first of two identical calls the time for a look-up and a write.
func withRepeatTimeout(ctx context.Context, caller *Caller) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, 2*caller.Config().Limits.SiteTimeout)
}

// recall ends the steps if the call has run before, or a person has lately decided on it.
func (p *Pipeline) recall(ctx context.Context, caller *Caller, s *submission, turn *repeat.Turn) error {
	if turn == nil {
		return nil
	}
	if earlier := turn.Earlier; earlier != nil {
		return caller.replay(ctx, &replay{requestID: earlier.RequestID, reply: &earlier.Reply}, earlier.For)
	}
	defer waitForSite(ctx).end()
	ctx, cancel := withRepeatTimeout(ctx, caller)
	defer cancel()
	_, err := p.recallApproval(ctx, caller, s)
	return err
}

// recallAccepted keeps a retry from being judged on what its own approval has just done to the object.
func (p *Pipeline) recallAccepted(ctx context.Context, r *resolution) error {
	if r.person != "" || !r.writes() {
		return nil
	}
	_, err := p.recallApproval(ctx, r.Caller, r.submission)
	return err
}

// replay returns r, unless the caller may no longer see its reply.
func (c *Caller) replay(ctx context.Context, r *replay, madeFor repeat.Reader) error {
	if may, err := c.maySee(ctx, madeFor); err != nil {
		return err
	} else if may {
		return r
	}
	refusal := refusalOf(enforce.ReplyWithheld(r.reply.Status))
	refusal.approvalID = r.approvalID
	return refusal
}

// maySee asks the site only for what a role holds, and only if it has never said, so that a kept reply can be had while the site is down.
func (c *Caller) maySee(ctx context.Context, madeFor repeat.Reader) (_ bool, err error) {
	if madeFor.Site != c.agent.Site || madeFor.User != c.agent.User || c.isGuestOf(madeFor.UserID) && !madeFor.Guest {
		return false, nil
	}
	acting := c.agent.Principal(madeFor.UserID)
	if c.agent.Role != "" {
		m := c.agent.account.Known()
		if m == nil {
			if m, err = c.agent.account.Rules(ctx); err != nil {
				return false, err
			}
		}
		acting = c.agent.under(m).principal
	}
	return enforce.MaySeeAgain(narrowed(acting, c.token), madeFor.Capabilities), nil
}

// reader says whom a reply is cut down for.
func (v *view) reader() repeat.Reader {
	reader := repeat.Reader{Site: v.agent.Site, User: v.agent.User, UserID: v.subject.Principal.ActingUserID, Guest: v.session.Guest != nil}
	for capability := range v.subject.UserCapabilities {
		if v.subject.Can(capability) {
			reader.Capabilities = append(reader.Capabilities, capability)
		}
	}
	return reader
}

// expectCrash leaves the answer that a keyed repeat gets if the gateway dies during the write.
func expectCrash(ctx context.Context, f *findings) error {
	if f.turn == nil || !f.turn.Keyed() {
		return nil
	}
	return f.turn.Claim(ctx, repeat.Result{RequestID: f.request.ID, Reply: *errInterrupted().reply(f), For: f.view.reader()})
}

// remember keeps what the caller was sent, where a repeat may come for it.
func (p *Pipeline) remember(f *findings, result *Result, delivered bool) {
	if f.turn == nil {
		return
	}
	// The caller hears of a set's writes only when the last has ended.
	set := f.request.set()
	delivered = delivered && set == nil
	var kept *repeat.Result
	answered := result.Refusal == nil || result.Refusal.Effect == site.MayHaveRun
	if f.forwarded() && f.writes() && answered && (f.turn.Keyed() || !delivered) {
		kept = &repeat.Result{RequestID: f.request.ID, Reply: *f.resolution.replyToKeep(result.Reply), For: f.view.reader()}
	}
	if set != nil && !f.turn.Keyed() && (kept != nil || f.turn.Earlier != nil) {
		set.unanswered = append(set.unanswered, f.turn)
	}
	if err := f.turn.Finish(context.Background(), kept, delivered); err != nil {
		p.Log.Error("a write's result could not be kept for its repeats", "request_id", f.request.ID, "cause", err)
	}
}

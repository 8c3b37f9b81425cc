package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"

	"wp-agent-gateway/internal/control/approval"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/wprest"
)

// This file judges a call without sending or recording it.

// rehearse admits and reads a request, learns who its caller acts as, and runs the rest. The result has only a refusal, if any.
func (p *Pipeline) rehearse(ctx context.Context, request *Request, rest func(context.Context, *findings) error) *Result {
	ctx, f := begin(ctx, request)
	defer f.end()

	var err error
	if f.caller, err = p.admit(ctx, request); err == nil {
		f.submission, err = p.read(ctx, request, f.caller)
	}
	if err == nil {
		f.view, err = identify(ctx, f.caller, f.submission, &f.visit)
	}
	if err == nil {
		err = rest(ctx, f)
	}
	if err == nil {
		return new(Result)
	}
	refusal := p.refusalFor(ctx, f, err)
	return &Result{Refusal: refusal, Reply: refusal.reply(f)}
}

// resolveUnlocked is the resolve step for a call that will not be sent, and so needs no lock.
func resolveUnlocked(ctx context.Context, v *view, s *submission) (*resolution, error) {
	rules, err := bind(v, s)
	if err != nil {
		return nil, err
	}
	var needs []*ceilingmap.Resolved
	if err := v.session.WithFacts(ctx, func() { needs = rules() }); err != nil {
		return nil, err
	}
	return resolve(v, s, needs), nil
}

// Rehearse says whether a write of the task's would be held, or why it would be refused. It forwards and records nothing.
func (t *Task) Rehearse(ctx context.Context, write *wprest.Call) (held bool, _ *Refusal) {
	request := t.requestFor(write)
	request.caller = t.Caller
	result := t.pipeline.rehearse(ctx, request, func(ctx context.Context, f *findings) error {
		r, err := resolveUnlocked(ctx, f.view, f.submission)
		if err != nil {
			return err
		}
		j, err := decide(ctx, r)
		if err != nil {
			return err
		}
		held = j.ruling.First(enforce.Hold) >= 0
		return refuseLosses(ctx, r)
	})
	return held, result.Refusal
}

// RehearseAccepted says what would keep a held call from running if it were accepted now. It is zero if nothing would.
// It forwards, records and decides nothing. A set is rehearsed member by member.
func (p *Pipeline) RehearseAccepted(ctx context.Context, person string, a *approval.Approval) (approval.Obstacle, error) {
	ctx, end := p.countForPerson(ctx)
	defer end()
	request, err := p.requestOfAccepted(ctx, person, a, nil)
	if err == nil {
		err = p.Controls.Suspensions.Refresh(ctx)
	}
	if err != nil {
		return approval.Obstacle{}, err
	}
	result := p.rehearse(ctx, request, func(ctx context.Context, f *findings) error {
		if err := amendAgain(ctx, f.view, f.submission); err != nil {
			return err
		}
		r, err := resolveUnlocked(ctx, f.view, f.submission)
		if err != nil {
			return err
		}
		j, err := decide(ctx, r)
		if err != nil {
			return err
		}
		sound, err := p.check(ctx, j)
		if err != nil {
			return err
		}
		return refuseIfChanged(ctx, sound.judgement)
	})
	if result.Refusal == nil {
		return approval.Obstacle{}, nil
	}
	status, outcome := approvalOutcome(nil, result)
	// The refusal of a token is worded for its agent.
	if _, err := p.heldToken(ctx, a); errors.Is(err, authn.ErrRevoked) || errors.Is(err, authn.ErrExpired) {
		outcome.Reason = fmt.Sprintf("The agent can no longer act on it, because %v.", err)
	}
	return approval.Obstacle{Reason: outcome.Reason, Final: status == approval.Void}, nil
}

// Explanation is as much as the steps found before they would have held or sent a request.
type Explanation struct {
	// Refusal is nil for a request that would be held or sent.
	Refusal *Refusal
	// Subject is nil if the request was refused before the site was asked.
	Subject   *enforce.Subject
	Questions []enforce.Question
	Ruling    enforce.Ruling
}

// Explain takes a request of the agent's through the steps that judge it. It may look objects up, and needs no state.
func Explain(ctx context.Context, setup *Setup, agent string, request Request) (*Explanation, error) {
	request.caller = &Caller{setup: setup, agent: setup.agents[agent], token: new(authn.Token)}
	if request.caller.agent == nil {
		return nil, fmt.Errorf("no agent is named %q", agent)
	}
	p, e := &Pipeline{Options: Options{Log: slog.New(slog.DiscardHandler)}}, new(Explanation)
	e.Refusal = p.rehearse(ctx, &request, func(ctx context.Context, f *findings) error {
		e.Subject = f.view.subject
		r, err := resolveUnlocked(ctx, f.view, f.submission)
		if err == nil {
			err = foreseeReply(ctx, r)
		}
		if err != nil {
			return err
		}
		j, err := decide(ctx, r)
		e.Questions, e.Ruling = r.questions(), j.ruling
		if err == nil {
			err = refuseLosses(ctx, r)
		}
		if err == nil {
			err = p.validate(r)
		}
		return err
	}).Refusal
	return e, nil
}

// foreseeReply looks up the object of a read, which would otherwise be judged on its reply.
func foreseeReply(ctx context.Context, r *resolution) error {
	it := &r.items[0]
	if !it.call.Reads() || it.requirement.Rows == nil {
		return nil
	}
	var foreseen []ceilingmap.Need
	err := r.session.WithFacts(ctx, func() { foreseen = r.session.Foresee(it.call).Needs })
	for _, need := range foreseen {
		if !slices.ContainsFunc(it.requirement.Needs, func(known ceilingmap.Need) bool { return reflect.DeepEqual(known, need) }) {
			r.needing(need)
		}
	}
	return err
}

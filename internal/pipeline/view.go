package pipeline

import (
	"context"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// view is the site as the caller's WordPress user sees it, with all that one request has looked up there.
type view struct {
	*Caller
	subject *enforce.Subject
	session *ceilingmap.Session
	objects *objects
	// hidesAbility is set when the call's ability is known only from the configuration, and so has no schema.
	hidesAbility bool
}

// identify learns from the site who the agent acts as. visit is nil for a task, which keeps no slot between its look-ups.
func identify(ctx context.Context, caller *Caller, s *submission, visit *site.Visit) (*view, error) {
	defer waitForSite(ctx).end()
	described, err := caller.agent.account.Rules(ctx, s.calls...)
	if err != nil {
		return nil, err
	}
	rules := described
	if s.channel != nil {
		if rules, err = s.channel.Open(caller.Site(), described); err != nil {
			return nil, err
		}
	}
	v := &view{Caller: caller, subject: caller.agent.subject(described, caller.token), hidesAbility: rules != described}
	v.objects = &objects{account: caller.agent.account, visit: visit, inBatch: s.isBatch}
	v.subject.Now = time.Now()
	v.session = rules.Begin(v.objects, v.subject.CanAlone, v.subject.Now)
	if len(v.subject.Policies) > 0 {
		v.session.Adjusts, v.session.PolicesOnlyWrites = v.subject.Adjusts, !v.subject.PolicesReads()
	}
	v.objects.session = v.session
	p := v.subject.Principal
	if caller.isGuestOf(p.ActingUserID) {
		v.session.Guest = v.subject.GuestHolds
	}
	if p.SeesLessThanItsUser() {
		v.session.Surplus = &ceilingmap.Surplus{Can: v.subject.Can, Visitor: visitorLookup{caller}}
	}
	if guarded := p.ApprovalHeld() != "" || caller.agent.budgetsACapability(); p.HasOwnUser() && (guarded || p.Ceiling.Restricted()) {
		v.session.OwnUser = &ceilingmap.OwnUser{Guarded: guarded}
	}
	return v, nil
}

// foresee returns the verdict on a call that nobody has made.
func (v *view) foresee(ctx context.Context, call *wprest.Call) (verdict enforce.Verdict, err error) {
	err = v.session.WithFacts(ctx, func() {
		call := call.With(nil)
		subject, requirement := v.subject, v.session.Foresee(call)
		// What a read would show decides what the agent is shown otherwise, so the policies count for that.
		if requirement.Write {
			subject = subject.WithoutPolicies()
		}
		verdict = subject.Decide(call, &requirement.Requirement).Verdict
	})
	return verdict, err
}

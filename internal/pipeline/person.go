package pipeline

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// JudgeFor judges a call as if a person made it, by the rules that judge agents. own is the site as it describes itself
// to that person. It returns a decision for the call, or one for each item of a batch. It sends and records nothing.
func (p *Pipeline) JudgeFor(ctx context.Context, own *ceilingmap.Map, v control.Vouched) (judged []control.Judged, err error) {
	ctx, end := p.countForPerson(ctx)
	defer end()
	caller, err := p.unboundedCaller(v.Agent, v.Site, v.User)
	if err != nil {
		return nil, err
	}
	acting, err := caller.agent.account.Map(ctx)
	if err != nil {
		return nil, err
	}
	person := enforce.Person{Own: own, Acting: acting}
	var agent *enforce.Subject
	if configured := caller.setup.agents[v.Agent]; configured != nil {
		agent = configured.subject(acting, caller.token)
	}
	request := &Request{ID: rand.Text(), Read: readAgain(v.Call), caller: caller}
	if v.Channel != nil {
		if request.channel, err = p.RestoreChannel(v.Channel); err != nil {
			return nil, err
		}
	}
	refusal := p.rehearse(ctx, request, func(ctx context.Context, f *findings) error {
		if err := amendForPerson(ctx, f, v.Amendment); err != nil {
			return err
		}
		r, err := resolveFor(ctx, person, agent, f.view, f.submission)
		if err != nil {
			return err
		}
		for _, it := range r.items {
			needs := &it.requirement.Requirement
			judged = append(judged, control.Judged{Call: it.call, Missing: needs.Missing != nil, Decision: person.Decide(needs, agent)})
		}
		return nil
	}).Refusal
	switch {
	case refusal == nil:
		return judged, nil
	case refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusTooManyRequests:
		return nil, errors.New(refusal.Text())
	}
	return []control.Judged{{Decision: person.DecideUnseen()}}, nil
}

// amendForPerson gives an amendment the content that it would send now. One that no longer fits will be void, and keeps its own.
func amendForPerson(ctx context.Context, f *findings, a *approval.Amendment) error {
	if a == nil {
		return nil
	}
	stored, found, err := f.view.storedContent(ctx, f.submission.call.Route)
	if content, _, misfit := passage.Fit(stored, a.Edits); found && misfit == nil {
		f.submission.call.Params["content"] = rawjson.Quote(content)
	}
	return err
}

// resolveFor works out what calls need of a person. To the rules, the person is a ceiling that borrows the agent's user, but owns none of its objects.
func resolveFor(ctx context.Context, person enforce.Person, agent *enforce.Subject, v *view, s *submission) (*resolution, error) {
	acting, sent := v.session.Map, slices.Clone(s.calls)
	for i, call := range s.calls {
		s.calls[i] = acting.NamingUser(call)
	}
	v.session = acting.For(person.Own.UserID).Begin(v.objects, person.Holds, time.Now())
	v.session.Surplus = &ceilingmap.Surplus{Can: person.Holds, Visitor: visitorLookup{v.Caller}}
	v.objects.session = v.session
	r, err := resolveUnlocked(ctx, v, s)
	if err != nil {
		return nil, err
	}
	for i, it := range r.items {
		if it.object != nil && it.object.Creates && !person.IsTheUser() {
			it.requirement.Needs = append(it.requirement.Needs, acting.InAnothersName(it.object.Target))
		}
		it.requirement.Opaque = it.requirement.Opaque || it.requirement.Write && needsAdjusting(it, sent[i], agent)
	}
	return r, foreseeReply(ctx, r)
}

// needsAdjusting reports whether the rules would change a write before they sent it for the person. An accepted call is adjusted only to its agent's ceiling.
func needsAdjusting(it item, sent *wprest.Call, agent *enforce.Subject) bool {
	if dropped := len(snapshot.Flatten(it.call.Params)) < len(snapshot.Flatten(sent.Params)); dropped {
		return true
	}
	for name, value := range it.requirement.Set {
		// WordPress takes a photo's missing title from its metadata, which may hold markup.
		unchecked := name == "title" && agent != nil && agent.CanAlone("unfiltered_html")
		if unchecked || !it.call.Params.Empty(name) && !bytes.Equal(it.call.Params[name], value) {
			return true
		}
	}
	return false
}

// unboundedCaller acts as one of a site's users, with no ceiling. name is only for the record.
func (p *Pipeline) unboundedCaller(name, site, user string) (*Caller, error) {
	setup := p.Setup()
	account := setup.Accounts.Of(site, user)
	if account == nil {
		return nil, fmt.Errorf("the configuration no longer has the user %q of the site %q", user, site)
	}
	unbounded := &agent{Agent: &config.Agent{Name: name, Site: site, User: user, AuthSource: principal.User}, account: account}
	return &Caller{setup: setup, agent: unbounded, token: new(authn.Token)}, nil
}

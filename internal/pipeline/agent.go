package pipeline

import (
	"fmt"
	"sync/atomic"
	"weak"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/principal"
)

// agent is a configured agent, with what its calls can share.
type agent struct {
	*config.Agent
	account *account.Account
	// template is the agent's subject, but for what depends on the site and the token.
	template  enforce.Subject
	principal atomic.Pointer[principal.Principal]
	offers    atomic.Pointer[offers]
}

// offers hold under one description of the site, which an idle agent must not keep alive.
type offers struct {
	shape.Offers
	under weak.Pointer[ceilingmap.Map]
}

func newAgent(settings *config.Agent, accounts *account.Set, policy enforce.Policy) (*agent, error) {
	waivers, err := enforce.ParseWaivers(settings.Unattended)
	if err != nil {
		return nil, err
	}
	a := &agent{Agent: settings, account: accounts.Of(settings.Site, settings.User), template: enforce.Subject{
		Curation: enforce.Curation(settings.Tools), Unattended: waivers, Observe: settings.Mode == config.Observe, Policy: policy,
	}}
	if a.account == nil {
		return nil, fmt.Errorf("site %q has no user %q", settings.Site, settings.User)
	}
	return a, nil
}

// principalFor returns the agent as a WordPress user, narrowed by its token.
func (a *agent) principalFor(userID int64, token *authn.Token) principal.Principal {
	base := a.principal.Load()
	if base == nil || base.ActingUserID != userID {
		base = new(a.Principal(userID))
		a.principal.Store(base)
	}
	p := *base
	p.TokenID = token.ID
	if token.Only != nil {
		p.Ceiling = p.Ceiling.Narrow(token.Only)
	}
	return p
}

func (a *agent) subject(m *ceilingmap.Map, token *authn.Token) *enforce.Subject {
	subject := a.template
	subject.Principal, subject.UserCapabilities = a.principalFor(m.UserID, token), m.UserCapabilities
	return &subject
}

// offersFor returns what the agent's earlier replies have worked out, or nil if its token narrows it.
func (a *agent) offersFor(m *ceilingmap.Map, token *authn.Token) *shape.Offers {
	if token.Only != nil {
		return nil
	}
	current := a.offers.Load()
	if current == nil || current.under.Value() != m {
		current = &offers{under: weak.Make(m)}
		a.offers.Store(current)
	}
	return &current.Offers
}

package pipeline

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"
	"weak"

	"wp-agent-gateway/internal/report/metrics"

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
	described atomic.Pointer[described]
	series    atomic.Pointer[metrics.Calls]
}

// described is what holds for an agent under one description of its site, which an idle agent must not keep alive.
type described struct {
	under     weak.Pointer[ceilingmap.Map]
	principal principal.Principal
	offers    shape.Offers
}

func newAgent(settings *config.Agent, accounts *account.Set, policy enforce.Policy) (*agent, error) {
	template, err := settings.Subject()
	if err != nil {
		return nil, err
	}
	template.Policy = policy
	a := &agent{Agent: settings, account: accounts.Of(settings.Site, settings.User), template: template}
	if a.account == nil {
		return nil, fmt.Errorf("site %q has no user %q", settings.Site, settings.User)
	}
	return a, nil
}

func (a *agent) under(m *ceilingmap.Map) *described {
	current := a.described.Load()
	if current == nil || current.under.Value() != m {
		current = &described{under: weak.Make(m), principal: a.PrincipalAs(m.User)}
		a.described.Store(current)
	}
	return current
}

func narrowed(p principal.Principal, token *authn.Token) principal.Principal {
	p.TokenID = token.ID
	if token.Only != nil {
		p.Ceiling = p.Ceiling.Narrow(token.Only)
	}
	return p
}

func (a *agent) subject(m *ceilingmap.Map, token *authn.Token) *enforce.Subject {
	subject := a.template
	subject.Principal, subject.UserCapabilities = narrowed(a.under(m).principal, token), m.UserCapabilities
	return &subject
}

// offersFor returns what the agent's earlier replies have worked out, or nil if its token may narrow it.
func (a *agent) offersFor(m *ceilingmap.Map, token *authn.Token) *shape.Offers {
	if token.Only != nil || token.Connection != nil {
		return nil
	}
	return &a.under(m).offers
}

func (a *agent) budgetsACapability() bool {
	return slices.ContainsFunc(a.Budgets, func(b config.Budget) bool { return b.Capability != "" })
}

// Standings says how each agent's user compared with its ceiling when its site last described it. It asks no site.
func (p *Pipeline) Standings() (standings []metrics.Standing) {
	for _, a := range p.Setup().agents {
		s := metrics.Standing{Site: a.Site, Agent: a.Name}
		if m := a.account.Known(); m != nil {
			acting := a.under(m).principal
			s.OwnUser, s.Surplus = acting.HasOwnUser(), acting.HasSurplus()
			s.RoleExceeded = a.Role != "" && (acting.RoleMismatch() != "" || m.User.Doubt != "")
		}
		standings = append(standings, s)
	}
	return standings
}

// Zone returns a site's time zone, or UTC until the site has described itself. It asks no site.
func (p *Pipeline) Zone(site string) *time.Location { return p.Setup().Accounts.Zone(site) }

// Account returns the account of a site's user, or the visitors' if login is "". It returns nil if there is none.
func (p *Pipeline) Account(site, login string) *account.Account {
	return p.Setup().Accounts.Of(site, login)
}

// KnownUser returns a user as its site last described it, or nil. It asks no site.
func (p *Pipeline) KnownUser(site, login string) *principal.WordPressUser {
	if a := p.Setup().Accounts.Of(site, login); a != nil {
		if m := a.Known(); m != nil {
			return &m.User
		}
	}
	return nil
}

package proxy

import (
	"errors"
	"fmt"
	"sync/atomic"
	"weak"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/secrets"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// setup is one configuration, made ready for calls. A call keeps the one that it started with.
type setup struct {
	config   *config.Config
	secrets  *secrets.Set
	limits   wprest.Limits
	agents   map[string]*agent
	accounts *account.Set
	// replaced is closed once a reload has put another setup in force.
	replaced chan struct{}
}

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

func newSetup(cfg *config.Config, options Options) (*setup, error) {
	if cfg == nil || cfg.Path == "" {
		return nil, errors.New("the configuration must come from config.Load, which checks it and fills in its defaults")
	}
	s := &setup{config: cfg, secrets: secrets.Of(cfg), agents: map[string]*agent{}, replaced: make(chan struct{}), limits: wprest.Limits{
		Body: cfg.Limits.Body, Upload: cfg.Limits.Upload, Depth: cfg.Limits.Depth, Pairs: cfg.Limits.Pairs, Values: cfg.Limits.Values,
	}}
	var err error
	if s.accounts, err = account.NewSet(cfg, options.Logger); err != nil {
		return nil, err
	}
	for name, settings := range cfg.Agents {
		waivers, err := enforce.ParseWaivers(settings.Unattended)
		if err != nil {
			return nil, fmt.Errorf("agent %s: %w", name, err)
		}
		s.agents[name] = &agent{Agent: settings, account: s.accounts.Of(settings.Site, settings.User), template: enforce.Subject{
			Curation:   enforce.Curation(settings.Tools),
			Unattended: waivers, Observe: settings.Mode == config.Observe, Policy: options.Policy,
		}}
		if s.agents[name].account == nil {
			return nil, fmt.Errorf("agent %s: site %q has no user %q", name, settings.Site, settings.User)
		}
	}
	return s, nil
}

func (s *setup) close() { s.accounts.Close() }

// principalFor returns the agent as a WordPress user, narrowed by its token.
func (a *agent) principalFor(userID int64, token *authn.Token) principal.Principal {
	base := a.principal.Load()
	if base == nil || base.ActingUserID != userID {
		base = new(a.Principal(userID))
		a.principal.Store(base)
	}
	p := *base
	if p.TokenID = token.ID; token.Only != nil {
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

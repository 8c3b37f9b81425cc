package proxy

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"weak"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/secrets"
	"wp-agent-gateway/internal/wp/shape"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

// setup is one configuration, made ready for calls. A call keeps the one that it started with.
type setup struct {
	config  *config.Config
	secrets *secrets.Set
	limits  wprest.Limits
	sites   []*site.Site
	agents  map[string]*agent
	// accounts are keyed by site and login, which is "" for a visitor.
	accounts map[[2]string]*account
	// replaced is closed once a reload has put another setup in force.
	replaced chan struct{}
}

// account is a site as one WordPress user sees it. Agents may share one.
type account struct {
	*site.Client
	// warn logs, once, the grants that the user turns out to lack.
	warn   func(*ceilingmap.Map)
	warned sync.Once
	// userID is 0 for a visitor, and until the site has said who the user is.
	userID atomic.Int64
	probe  probe
}

type agent struct {
	*config.Agent
	account *account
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
	accounts := map[[2]string]*account{}
	s.accounts = accounts
	agentsAt := map[string]int{}
	for _, settings := range cfg.Agents {
		agentsAt[settings.Site]++
	}
	for name, settings := range cfg.Sites {
		wordpress, err := site.New(settings, cfg.Limits)
		if err != nil {
			return nil, fmt.Errorf("site %s: %w", name, err)
		}
		if agentsAt[name] == 1 {
			wordpress.GiveAllSlots()
		}
		s.sites = append(s.sites, wordpress)
		accounts[[2]string{name, ""}] = &account{Client: wordpress.Client(nil), warn: func(*ceilingmap.Map) {}}
		for login, user := range settings.Users {
			accounts[[2]string{name, login}] = &account{Client: wordpress.Client(user), warn: func(m *ceilingmap.Map) {
				for _, problem := range cfg.UserWarnings(name, login, m.UserCapabilities, m.Capabilities()) {
					options.Logger.Warn(problem.String())
				}
			}}
		}
	}
	for name, settings := range cfg.Agents {
		waivers, err := enforce.ParseWaivers(settings.Unattended)
		if err != nil {
			return nil, fmt.Errorf("agent %s: %w", name, err)
		}
		s.agents[name] = &agent{Agent: settings, account: accounts[[2]string{settings.Site, settings.User}], template: enforce.Subject{
			Curation:   enforce.Curation(settings.Tools),
			Unattended: waivers, Observe: settings.Mode == config.Observe, Policy: options.Policy,
		}}
		if s.agents[name].account == nil {
			return nil, fmt.Errorf("agent %s: site %q has no user %q", name, settings.Site, settings.User)
		}
	}
	return s, nil
}

func (s *setup) close() {
	for _, wordpress := range s.sites {
		wordpress.Close()
	}
}

// rules returns the site's rules, described afresh if they lack the route of one of the calls.
func (a *account) rules(ctx context.Context, calls ...*wprest.Call) (*ceilingmap.Map, error) {
	m, err := a.Map(ctx)
	for _, call := range calls {
		if err == nil && !m.Knows(call.Route) {
			m, err = a.FreshMap(ctx)
			break
		}
	}
	if err != nil {
		return nil, err
	}
	a.userID.Store(m.UserID)
	a.warned.Do(func() { a.warn(m) })
	return m, nil
}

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

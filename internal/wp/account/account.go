// Package account keeps what each site says of itself to each of its users, as the rules
// that calls are judged by. It also probes whether the site still takes each user's credential.
package account

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// Site is one WordPress site, with the operator's rules for it.
type Site struct {
	*site.Site
	rules *ceilingmap.Rules
	// refreshAfter is limits.site_refresh.
	refreshAfter time.Duration
	// describeWithin bounds all the reads of one description.
	describeWithin time.Duration
}

// NewSite prepares a site, without calling it.
func NewSite(cfg *config.Site, limits config.Limits) (*Site, error) {
	rules, err := ceilingmap.NewRules(settings(cfg))
	if err != nil {
		return nil, err
	}
	wordpress, err := site.New(cfg, limits)
	if err != nil {
		return nil, err
	}
	return &Site{Site: wordpress, rules: rules, refreshAfter: limits.SiteRefresh, describeWithin: max(limits.SiteTimeout, minDescribeTime)}, nil
}

// Account is a site as one WordPress user, or a visitor, sees it. Agents may share one.
type Account struct {
	*site.Client
	site *Site
	// user is nil for a visitor.
	user      *config.User
	userID    atomic.Int64
	described described
	probe     probe
	// warn, if set, logs the grants that the user turns out to lack.
	warn   func(*ceilingmap.Map)
	warned sync.Once
}

// Account returns a new account for the user, or for a visitor if that is nil.
func (s *Site) Account(user *config.User) *Account {
	a := &Account{Client: s.Client(user), site: s, user: user}
	a.OnRejected = a.described.forget
	return a
}

// UserID is 0 for a visitor, and until [Account.Rules] has learned who the user is.
func (a *Account) UserID() int64 { return a.userID.Load() }

// Rules returns the site's rules, described afresh if they lack the route of one of the calls.
func (a *Account) Rules(ctx context.Context, calls ...*wprest.Call) (*ceilingmap.Map, error) {
	m, err := a.Map(ctx)
	if err == nil && slices.ContainsFunc(calls, func(call *wprest.Call) bool { return !m.Knows(call.Route) }) {
		m, err = a.FreshMap(ctx)
	}
	if err != nil {
		return nil, err
	}
	a.userID.Store(m.UserID)
	if a.warn != nil {
		a.warned.Do(func() { a.warn(m) })
	}
	return m, nil
}

// settings hands a site's configuration to ceilingmap, which knows nothing of files.
func settings(site *config.Site) ceilingmap.Settings {
	own := ceilingmap.Pack{
		Name:      "configuration",
		Abilities: map[string]ceilingmap.AbilityRule{},
		Meta:      map[string]ceilingmap.MetaRule{},
		Fields:    map[string]ceilingmap.FieldRule{},
	}
	for _, rule := range site.Routes {
		own.Routes = append(own.Routes, ceilingmap.RouteRule{
			Match: rule.Match, Requires: rule.Requires, RequiresAny: rule.RequiresAny, Write: rule.Write, Dangerous: rule.Dangerous, Markup: rule.Markup,
		})
	}
	for name, rule := range site.Abilities {
		own.Abilities[name] = ceilingmap.AbilityRule{Requires: rule.Requires, RequiresAny: rule.RequiresAny, Write: rule.Write, Dangerous: rule.Dangerous, Markup: rule.Markup}
	}
	for key, rule := range site.Meta {
		own.Meta[key] = ceilingmap.MetaRule{Requires: rule.Requires, RequiresAny: rule.RequiresAny}
	}
	for name, rule := range site.Fields {
		own.Fields[name] = ceilingmap.FieldRule{Requires: rule.Requires, RequiresAny: rule.RequiresAny, Markup: rule.Markup}
	}
	var servers []string
	for _, server := range site.MCPServers {
		servers = append(servers, server.Route)
	}
	servers = append(servers, config.DefaultMCPRoute)
	return ceilingmap.Settings{MCPServers: servers, Own: own, Packs: site.Packs, WriteCategories: site.WriteCategories, PrivacyPage: site.PrivacyPage}
}

package account

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
)

// Set holds every account of one configuration.
type Set struct {
	config   *config.Config
	log      *slog.Logger
	sites    map[string]*Site
	accounts map[name]*Account
}

// name identifies an account. A visitor's login is "".
type name struct{ site, login string }

// NewSet prepares an account for each user of each site, and one for the site's visitors. It calls no site.
func NewSet(cfg *config.Config, log *slog.Logger) (*Set, error) {
	s := &Set{config: cfg, log: log, sites: map[string]*Site{}, accounts: map[name]*Account{}}
	agentsAt := map[string]int{}
	for _, agent := range cfg.Agents {
		agentsAt[agent.Site]++
	}
	for siteName, settings := range cfg.Sites {
		wordpress, err := NewSite(settings, cfg.Limits)
		if err != nil {
			return nil, fmt.Errorf("site %s: %w", siteName, err)
		}
		if agentsAt[siteName] == 1 {
			wordpress.GiveAllSlots()
		}
		s.sites[siteName] = wordpress
		s.accounts[name{siteName, ""}] = wordpress.Account(nil)
		for login, user := range settings.Users {
			account := wordpress.Account(user)
			account.warn = func(m *ceilingmap.Map) {
				for _, problem := range cfg.UserWarnings(siteName, login, m.UserCapabilities, m.Capabilities()) {
					log.Warn(problem.String())
				}
			}
			s.accounts[name{siteName, login}] = account
		}
	}
	return s, nil
}

// Of returns a user's account, or the visitors' if login is "". It returns nil if there is none.
func (s *Set) Of(site, login string) *Account { return s.accounts[name{site, login}] }

// Zone returns a site's time zone as it last told any of its users, or UTC if it has told none. It asks nothing.
func (s *Set) Zone(site string) *time.Location {
	var newest *attempt
	for name, account := range s.accounts {
		if latest := account.described.latest.Load(); name.site == site && latest != nil && (newest == nil || latest.began.After(newest.began)) {
			newest = latest
		}
	}
	if newest == nil {
		return time.UTC
	}
	return newest.rules.Zone()
}

// Site returns a site, or nil.
func (s *Set) Site(name string) *Site { return s.sites[name] }

// Succeed takes over the slots and the user ids of the set that was in force before a reload. Call it before s is used.
func (s *Set) Succeed(old *Set) {
	for name, wordpress := range s.sites {
		if same := old.sites[name]; same != nil {
			wordpress.Succeed(same.Site)
		}
	}
	for name, account := range s.accounts {
		if same := old.accounts[name]; same != nil {
			account.userID.Store(same.UserID())
		}
	}
}

// Close drops the idle connections to every site.
func (s *Set) Close() {
	for _, wordpress := range s.sites {
		wordpress.Close()
	}
}

// Describe asks about each account that an agent uses, ahead of its first call, and logs what is wrong. spawn runs each request.
func (s *Set) Describe(ctx context.Context, spawn func(func())) {
	used := map[name]bool{}
	for _, agent := range s.config.Agents {
		used[name{agent.Site, agent.User}] = true
	}
	for name := range used {
		spawn(func() {
			if _, err := s.accounts[name].Rules(ctx); err != nil && ctx.Err() == nil {
				s.log.Warn("the site cannot be used yet; gateway doctor gives the remedy", "site", name.site, "user", name.login, "cause", err)
			}
		})
	}
}

package config

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"wp-agent-gateway/internal/text/nearest"
	"wp-agent-gateway/principal"
)

// PrincipalAs returns the agent acting as a user that its site has described.
func (a *Agent) PrincipalAs(user principal.WordPressUser) principal.Principal {
	return a.Principal(user.ID).As(user)
}

// Principal returns the agent acting as the WordPress user with that id. It lacks what a role holds, and assumes surplus.
func (a *Agent) Principal(userID int64) principal.Principal {
	return principal.New(a.Name, a.AuthSource, userID, principal.Grants{Role: a.Role, Grant: a.Grant, GrantWithApproval: a.GrantWithApproval, Deny: a.Deny})
}

// Autonomous reports whether no person stands behind the agent.
func (a *Agent) Autonomous() bool { return a.asAnyUser().Autonomous() }

// TakesConnection reports whether a person of that site may be connected as the agent, which may be nil.
func (a *Agent) TakesConnection(site string) bool { return a != nil && a.Connect && a.Site == site }

// Ceiling is the agent's ceiling, before a token narrows it. It lacks what a role holds, which only the site knows.
func (a *Agent) Ceiling() principal.Ceiling { return a.asAnyUser().Ceiling }

// asAnyUser need not ask the site: of a user's id, only whether it is 0 shapes a principal.
func (a *Agent) asAnyUser() principal.Principal {
	if a.User == "" {
		return a.Principal(0)
	}
	return a.Principal(1)
}

// roleName keeps out the name that wp-admin shows, such as "Shop manager". A few plugins do store capitals.
var roleName = regexp.MustCompile(`^[\w.-]{1,64}$`)

func (a *Agent) check(r *report, at *place, sites map[string]*Site, known vocabulary) {
	checkName(r, at, a.Name)
	checkChoice(r, at.at("auth_source"), a.AuthSource, principal.AuthSources())
	checkChoice(r, at.at("mode"), a.Mode, []Mode{Enforce, Observe})
	if !at.at("user").written && !at.at("user").failed {
		a.checkAnonymous(r, at)
	}
	if here := at.at("role"); here.written && !roleName.MatchString(a.Role) {
		r.fail(here, `not the name of a role as WordPress stores it; write it like "author" or "shop_manager"`)
	}
	site := a.findSite(r, at.at("site"), sites)
	if a.Connect && site != nil && !site.SignIn {
		r.fail(at.at("connect"), `a person must sign in to connect an assistant; add "sign_in: true" under sites.%s`, a.Site)
	}
	user := a.findUser(r, at, site)
	for capability, here := range a.grants(at) {
		if known.check(r, here, capability) && user != nil && user.ID != 0 && !slices.Contains(user.Capabilities, capability) {
			warnLacking(r, here, a.User, capability)
		}
	}
	known.checkAll(r, at.at("deny"), a.Deny)
	for i, budget := range a.Budgets {
		if budget.Capability != "" {
			known.check(r, at.at("budgets").item(i).at("capability"), budget.Capability)
		}
	}
	a.Tools.check(r, at.at("tools"))
	for i, entry := range a.Unattended {
		entry = strings.TrimSuffix(entry, "?force")
		if here := at.at("unattended").item(i); strings.Contains(entry, " ") || strings.HasPrefix(entry, "/") {
			checkPattern(r, here, entry)
		} else {
			checkTool(r, here, entry)
		}
	}
}

// grants yields each capability granted, with or without approval.
func (a *Agent) grants(at *place) iter.Seq2[string, *place] {
	return func(yield func(string, *place) bool) {
		for key, list := range map[string][]string{"grant": a.Grant, "grant_with_approval": a.GrantWithApproval} {
			for i, capability := range list {
				if !yield(capability, at.at(key).item(i)) {
					return
				}
			}
		}
	}
}

func (a *Agent) checkAnonymous(r *report, at *place) {
	for key, list := range map[string][]string{"grant": a.Grant, "grant_with_approval": a.GrantWithApproval} {
		if len(list) > 0 {
			r.fail(at.at(key), `an agent without a user is a visitor and can hold no capability; add "user", or remove %q`, key)
		}
	}
	if a.Role != "" {
		r.fail(at.at("role"), `an agent without a user is a visitor and has no role; add "user", or remove "role"`)
	}
	if a.AuthSource == principal.User || a.AuthSource == principal.ApplicationPassword {
		r.warn(at.at("auth_source"), `an agent without a user is autonomous whatever its auth_source; add "user", or remove "auth_source"`)
	}
}

func (a *Agent) findSite(r *report, at *place, sites map[string]*Site) *Site {
	if site, ok := sites[a.Site]; ok || len(sites) == 0 {
		return site
	}
	names := slices.Sorted(maps.Keys(sites))
	switch {
	case at.written:
		r.fail(at, "no such site; %s", nearest.Remedy(a.Site, names))
	case len(names) > 1:
		r.fail(at, "missing, and there are several sites; use one of %s", strings.Join(names, ", "))
	default:
		a.Site = names[0]
	}
	return sites[a.Site]
}

func (a *Agent) findUser(r *report, at *place, site *Site) *User {
	if site == nil || a.User == "" {
		return nil
	}
	user, ok := site.Users[a.User]
	switch {
	case len(site.Users) == 0:
		r.fail(at.at("user"), "the site has no users; add this login and its password under sites.%s.users", a.Site)
	case !ok:
		r.fail(at.at("user"), "no such login under sites.%s.users; %s", a.Site, nearest.Remedy(a.User, slices.Sorted(maps.Keys(site.Users))))
	}
	return user
}

func (t Tools) check(r *report, at *place) {
	for key, names := range map[string][]string{"allow": t.Allow, "only": t.Only, "deny": t.Deny, "mandatory": t.Mandatory} {
		for i, name := range names {
			checkTool(r, at.at(key).item(i), name)
		}
	}
	checkCategories(r, at.at("allow_categories"), t.AllowCategories)
	checkCategories(r, at.at("mandatory_categories"), t.MandatoryCategories)
}

package config

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"wp-agent-gateway/ceilingmap"
)

func (s *Site) check(r *report, at *place, known vocabulary) {
	checkName(r, at, s.Name)
	s.checkConnection(r, at, s.checkURL(r, at.at("url")))
	for login, user := range s.Users {
		user.Login = login
		here := at.at("users").at(login)
		if here.at("id").written != here.at("capabilities").written && !here.holdsFailure() {
			r.fail(here, "id and capabilities go together; write both, or neither to have the site asked")
		}
	}
	for name, rule := range s.Abilities {
		here := at.at("abilities").at(name)
		checkAbility(r, here.on(here.line), name)
		known.checkRule(r, here, rule.Requires, rule.RequiresAny)
	}
	for i := range s.Routes {
		rule, here := &s.Routes[i], at.at("routes").item(i)
		rule.Line = here.line
		checkPattern(r, here.at("match"), rule.Match)
		known.checkRule(r, here, rule.Requires, rule.RequiresAny)
	}
	checkCategories(r, at.at("write_categories"), s.WriteCategories)
	s.checkMCPServers(r, at.at("mcp_servers"))
	for name, rule := range s.Fields {
		known.checkRule(r, at.at("fields").at(name), rule.Requires, rule.RequiresAny)
	}
	for key, rule := range s.Meta {
		known.checkRule(r, at.at("meta").at(key), rule.Requires, rule.RequiresAny)
	}
}

func (s *Site) readPacks(r *report, at *place) {
	for i, file := range s.RulePacks {
		if source, err := readFile(file); err != nil {
			r.fail(at.item(i), "cannot read the rule pack %s: %v", file, err)
		} else if pack, err := ceilingmap.ParsePack(source); err != nil {
			r.fail(at.item(i), "%s is not a rule pack: %s", file, explainPack(err, source))
		} else {
			s.Packs = append(s.Packs, pack)
		}
	}
}

func (s *Site) checkURL(r *report, at *place) *url.URL {
	u := baseURL(r, at, s.URL)
	if u == nil {
		return nil
	}
	s.URL = u.String()
	if last := path.Base(u.Path); slices.Contains(strings.Split(u.Path, "/"), "wp-json") || last == "wp-admin" || last == "wp-login.php" {
		r.fail(at, "names a part of the site; write the address of its home page, without /wp-json, /wp-admin or /wp-login.php")
	}
	return u
}

package config

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/routing"
)

var (
	// plainName is safe in a token, a log line, a metric label and a command.
	plainName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	// These two follow the register methods of WP_Abilities_Registry and
	// WP_Ability_Categories_Registry.
	abilityName  = regexp.MustCompile(`^[a-z0-9*-]+/[a-z0-9*-]+$`)
	categoryName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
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
		known.checkAll(r, here.at("requires"), rule.Requires)
	}
	for i := range s.Routes {
		rule, here := &s.Routes[i], at.at("routes").item(i)
		rule.Line = here.line
		checkPattern(r, here.at("match"), rule.Match)
		known.checkAll(r, here.at("requires"), rule.Requires)
	}
	checkCategories(r, at.at("write_categories"), s.WriteCategories)
	s.checkMCPServers(r, at.at("mcp_servers"))
	for key, rule := range s.Meta {
		known.checkAll(r, at.at("meta").at(key).at("requires"), rule.Requires)
	}
	for i, path := range s.RulePacks {
		s.readPack(r, at.at("rule_packs").item(i), path)
	}
}

func (s *Site) readPack(r *report, at *place, path string) {
	source, err := readFile(path)
	if err != nil {
		r.fail(at, "cannot read the rule pack %s: %v", path, err)
	} else if pack, err := ceilingmap.ParsePack(source); err != nil {
		r.fail(at, "%s is not a rule pack: %s", path, strings.Join(strings.Fields(err.Error()), " "))
	} else {
		s.Packs = append(s.Packs, pack)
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

func checkName(r *report, at *place, name string) {
	if !plainName.MatchString(name) {
		r.fail(at.on(at.line), `not a plain name; use up to 64 of A-Z, a-z, 0-9, ".", "_" and "-", starting with a letter or a digit`)
	}
}

func checkPattern(r *report, at *place, text string) {
	if _, err := routing.ParsePattern(text); err != nil {
		r.fail(at, "%v", err)
	}
}

func checkCategories(r *report, at *place, names []string) {
	for i, name := range names {
		if !categoryName.MatchString(name) {
			r.fail(at.item(i), `%q is not a category's slug; write each in a-z, 0-9 and "-", with commas between them`, name)
		}
	}
}

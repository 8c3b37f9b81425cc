package config

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/text/nearest"
)

// Issuer is an outside source of tokens: an OpenID Connect provider or a Kubernetes cluster.
type Issuer struct {
	Name string
	// Issuer is the iss of its tokens, exactly. Without JWKSURL it is an address, where discovery starts.
	Issuer string `key:"issuer,required"`
	// Audience is not empty. A token must name one of its entries.
	Audience []string `key:"audience,required,single"`
	// Agents are tried in order.
	Agents          []IssuerRule  `key:"agents,required"`
	ScopePrefix     string        `key:"scope_prefix" default:"wp:"`
	RequireScopes   bool          `key:"require_scopes"`
	Unlisted        bool          `key:"unlisted"`
	JWKSURL         string        `key:"jwks_url"`
	CAFile          string        `key:"ca_file,path"`
	BearerTokenFile string        `key:"bearer_token_file,path"`
	KeyRefresh      time.Duration `key:"key_refresh" default:"5m"`
	KeyMaxAge       time.Duration `key:"key_max_age" default:"1h"`
}

// IssuerRule says which of an issuer's tokens act as an agent.
type IssuerRule struct {
	// Agent is a key of Config.Agents, and is autonomous.
	Agent string `key:"agent,required"`
	// Claims must all match. A key is a claim's name, or a JSON Pointer if it starts with "/".
	Claims map[string]string `key:"claims,required"`
	// Only is nil only when the key is absent: an empty list narrows to read.
	Only []string `key:"only"`
}

func (c *Config) checkIssuers(r *report, known vocabulary) {
	named := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Issuers)) {
		issuer, at := c.Issuers[name], c.root.at("issuers").at(name)
		issuer.Name = name
		checkName(r, at, name)
		if other, taken := named[issuer.Issuer]; taken {
			r.fail(at.at("issuer"), "issuers.%s has the same issuer, so their tokens cannot be told apart; merge the two", other)
		}
		named[issuer.Issuer] = name
		issuer.check(r, at)
		for i, rule := range issuer.Agents {
			rule.check(r, at.at("agents").item(i), c.Agents, known)
		}
	}
}

func (i *Issuer) check(r *report, at *place) {
	switch {
	case i.JWKSURL != "":
		checkKeyURL(r, at.at("jwks_url"), i.JWKSURL)
	case at.at("jwks_url").failed:
	case strings.Contains(i.Issuer, "/.well-known/"):
		r.fail(at.at("issuer"), `names a document; write the "iss" of the tokens, without /.well-known/ and what follows`)
	case baseURL(r, at.at("issuer"), i.Issuer) != nil:
		checkKeyURL(r, at.at("issuer"), i.Issuer)
	}
	if len(i.Audience) == 0 {
		r.fail(at.at("audience"), `is empty, and tokens made for other services must not work here; write the "aud" that the provider gives this gateway`)
	}
	if len(i.Agents) == 0 && !at.at("agents").failed {
		r.warn(at.at("agents"), "is empty, so every token of this issuer is refused; add a rule")
	}
	if strings.Contains(i.ScopePrefix, " ") {
		r.fail(at.at("scope_prefix"), "holds a space, which no scope can; remove it")
	}
	if i.KeyMaxAge <= i.KeyRefresh && !at.at("key_refresh").failed {
		r.fail(at.at("key_max_age"), "must be longer than key_refresh, or the keys would lapse between fetches")
	}
}

// checkKeyURL has no allow_plain_http: whoever can change the keys on their way can make any token.
func checkKeyURL(r *report, at *place, text string) {
	switch u, err := url.Parse(text); {
	case err != nil || !isWebAddress(u, text) || !validPort(u):
		r.fail(at, "not a web address; write one like https://login.example.com/keys")
	case u.User != nil:
		r.fail(at, "holds credentials; remove them, and use bearer_token_file")
	case isExposed(u):
		r.fail(at, "over plain HTTP anyone on the way could swap the keys; use https://, with ca_file for a private CA")
	}
}

func (i *Issuer) checkFiles(r *report, at *place) {
	checkRoots(r, at.at("ca_file"), i.CAFile)
	if i.BearerTokenFile == "" {
		return
	}
	if _, err := readFile(i.BearerTokenFile); err != nil {
		r.fail(at.at("bearer_token_file"), "cannot read the file: %v; name one that exists (a relative path starts at this file)", err)
	}
}

func (rule IssuerRule) check(r *report, at *place, agents map[string]*Agent, known vocabulary) {
	switch agent := agents[rule.Agent]; {
	case len(agents) == 0:
		r.fail(at.at("agent"), "there are no agents; add this one under agents")
	case agent == nil:
		r.fail(at.at("agent"), "no such agent; %s", nearest.Remedy(rule.Agent, slices.Sorted(maps.Keys(agents))))
	case !agent.Autonomous():
		r.fail(at.at("agent"), "%q is human-backed, and an outside token never stands for a person; name an agent whose auth_source is agent_token, system or runtime", rule.Agent)
	}
	if len(rule.Claims) == 0 && !at.at("claims").holdsFailure() {
		r.fail(at.at("claims"), `is empty, which would admit everyone whom the provider knows; name a claim, such as "sub"`)
	}
	for name, value := range rule.Claims {
		switch here := at.at("claims").at(name); {
		case strings.HasPrefix(name, "/") && !jsontext.Pointer(name).IsValid():
			r.fail(here, `not a JSON Pointer; within a name, write "~" as ~0 and "/" as ~1`)
		case strings.Contains(value, "*"):
			r.warn(here, `"*" is no wildcard here, and matches only itself; match a claim that the tokens share`)
		}
	}
	known.checkAll(r, at.at("only"), rule.Only)
}

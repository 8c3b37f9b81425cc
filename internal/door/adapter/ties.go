package adapter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
)

// Ties finds the ability behind each of a server's names, which the server
// itself never tells. It is not safe for concurrent use.
type Ties struct {
	Site   *config.Site
	Server *config.MCPServer
	Rules  *ceilingmap.Map

	// claims holds the abilities that each name or URI could stand for.
	claims map[*kind]map[string][]string
}

func (t *Ties) written(k *kind) map[string]string {
	switch k {
	case tools:
		return t.Server.Tools
	case prompts:
		return t.Server.Prompts
	}
	return t.Server.Resources
}

// tie takes the operator's word, or else the one ability that the adapter would give that name.
func (t *Ties) tie(k *kind, name string) (string, error) {
	if ability := t.written(k)[name]; ability != "" {
		return ability, nil
	}
	switch claims := t.claimsOf(k)[name]; {
	case len(claims) > 1:
		return "", t.untied(k, name, "could be any of several abilities")
	case len(claims) == 0 || t.Rules.Ability(claims[0]) == nil:
		return "", t.untied(k, name, "is not that of an ability which the site shows")
	default:
		return claims[0], nil
	}
}

func (t *Ties) untied(k *kind, name, why string) error {
	return refuse(enforce.Unmapped, "The %s %s %.80q %s. If it exists, an operator can add under the site's mcp_servers: - {route: %s, %s: {%.80q: ABILITY}}",
		k.noun, k.key, name, why, t.Server.Route, k.plural, name)
}

func (t *Ties) claimsOf(k *kind) map[string][]string {
	if claims := t.claims[k]; claims != nil {
		return claims
	}
	claims := map[string][]string{}
	claim := func(ability string, described jsontext.Value) {
		name := strings.ReplaceAll(ability, "/", "-")
		if k == resources {
			meta := rawjson.At(described, "meta")
			name = strings.TrimSpace(cmp.Or(rawjson.String(rawjson.At(meta, "mcp", "uri")), rawjson.String(rawjson.At(meta, "uri"))))
		}
		if name != "" {
			claims[name] = append(claims[name], ability)
		}
	}
	for _, tool := range t.Rules.Tools() {
		claim(tool.Name, tool.Described)
	}
	for ability := range t.Site.Abilities {
		if t.Hides(ability) {
			claim(ability, nil)
		}
	}
	if t.claims == nil {
		t.claims = map[*kind]map[string][]string{}
	}
	t.claims[k] = claims
	return claims
}

// Hides reports whether an ability is known only because the configuration names it in full.
func (t *Ties) Hides(ability string) bool {
	_, named := t.Site.Abilities[ability]
	return named && t.Rules.Ability(ability) == nil && abilityName.MatchString(ability)
}

// RulesFor returns the rules by which to judge an ability.
func (t *Ties) RulesFor(ability string) *ceilingmap.Map {
	if t.Hides(ability) {
		return t.Rules.WithHidden(ability)
	}
	return t.Rules
}

// Check refuses a carrier whose name has come to stand for another ability, as may happen while it is held.
func (t *Ties) Check(c *Carrier) error {
	if !c.tied() {
		return nil
	}
	ability, err := t.tie(runs[c.Method], c.Name)
	if err == nil && ability != c.Ability {
		return refuse(enforce.Unmapped, "The %s %.80q no longer stands for the ability %q.", runs[c.Method].noun, c.Name, c.Ability)
	}
	return err
}

// Proof returns the method of the list that must bear a carrier's tie out, or "" if it needs none.
// An ability that REST hides can take over the name of one that it shows.
func (t *Ties) Proof(c *Carrier) string {
	if k := runs[c.Method]; c.tied() && t.written(k)[c.Name] == "" {
		return k.plural + "/list"
	}
	return ""
}

// Confirm checks a carrier against the server's response to the method that [Ties.Proof] named.
func (t *Ties) Confirm(c *Carrier, response jsontext.Value) error {
	k := runs[c.Method]
	entries := slices.Collect(rawjson.Elements(rawjson.At(response, "result", k.plural)))
	at := slices.IndexFunc(entries, func(entry jsontext.Value) bool { return rawjson.String(rawjson.At(entry, k.key)) == c.Name })
	if at < 0 {
		return refuse(enforce.NotFound, "The server lists no %s %.80q.", k.noun, c.Name)
	}
	_, err := t.tieEntry(k, entries[at])
	return err
}

// tieEntry ties a list's entry. Unless the operator has, it must show nothing that its ability would not.
func (t *Ties) tieEntry(k *kind, entry jsontext.Value) (string, error) {
	name := rawjson.String(rawjson.At(entry, k.key))
	ability, err := t.tie(k, name)
	if err == nil && t.written(k)[name] == "" && !resembles(k, entry, t.Rules.Ability(ability).Described) {
		return "", t.untied(k, name, "fits an ability that the site shows, but the server describes another")
	}
	return ability, err
}

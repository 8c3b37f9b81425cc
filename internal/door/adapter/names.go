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

// Names finds the ability behind each of a server's names, which the server
// itself never tells. It is not safe for concurrent use.
type Names struct {
	Site   *config.Site
	Server *config.MCPServer
	Rules  *ceilingmap.Map

	// claims holds the abilities that each name or URI could stand for.
	claims map[*kind]map[string][]string
}

func (n *Names) written(k *kind) map[string]string {
	switch k {
	case tools:
		return n.Server.Tools
	case prompts:
		return n.Server.Prompts
	}
	return n.Server.Resources
}

// trace takes the operator's word, or else the one ability that the adapter would give that name.
func (n *Names) trace(k *kind, name string) (string, error) {
	if ability := n.written(k)[name]; ability != "" {
		return ability, nil
	}
	switch claims := n.claimsOf(k)[name]; {
	case len(claims) > 1:
		return "", n.untraced(k, name, "could be any of several abilities")
	case len(claims) == 0 || n.Rules.Ability(claims[0]) == nil:
		return "", n.untraced(k, name, "is not that of an ability which the site shows")
	default:
		return claims[0], nil
	}
}

func (n *Names) untraced(k *kind, name, why string) error {
	return enforce.UntracedName("The %s %s %.80q %s. If it exists, an operator can add under the site's mcp_servers: - {route: %s, %s: {%.80q: ABILITY}}",
		k.noun, k.key, name, why, n.Server.Route, k.plural, name)
}

func (n *Names) claimsOf(k *kind) map[string][]string {
	if claims := n.claims[k]; claims != nil {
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
	for _, tool := range n.Rules.Tools() {
		claim(tool.Name, tool.Described)
	}
	for ability := range n.Site.Abilities {
		if n.hides(ability) {
			claim(ability, nil)
		}
	}
	if n.claims == nil {
		n.claims = map[*kind]map[string][]string{}
	}
	n.claims[k] = claims
	return claims
}

// hides reports whether an ability is known only because the configuration names it in full.
func (n *Names) hides(ability string) bool {
	_, named := n.Site.Abilities[ability]
	return named && n.Rules.Ability(ability) == nil && abilityName.MatchString(ability)
}

// rulesFor returns the rules by which to judge an ability.
func (n *Names) rulesFor(ability string) *ceilingmap.Map {
	if n.hides(ability) {
		return n.Rules.WithHidden(ability)
	}
	return n.Rules
}

// check refuses a channel whose name has come to stand for another ability, as may happen while it is held.
func (n *Names) check(c *Channel) error {
	if !c.needsTracing() {
		return nil
	}
	ability, err := n.trace(runs[c.Method], c.Name)
	if err == nil && ability != c.Ability {
		return enforce.UntracedName("The %s %.80q no longer stands for the ability %q.", runs[c.Method].noun, c.Name, c.Ability)
	}
	return err
}

// proof returns the method of the list that must bear out a channel's ability, or "" if it needs none.
// An ability that REST hides can take over the name of one that it shows.
func (n *Names) proof(c *Channel) string {
	if k := runs[c.Method]; c.needsTracing() && n.written(k)[c.Name] == "" {
		return k.plural + "/list"
	}
	return ""
}

// confirm checks a channel against the server's response to the method that proof named.
func (n *Names) confirm(c *Channel, response jsontext.Value) error {
	k := runs[c.Method]
	entries := slices.Collect(rawjson.Elements(rawjson.At(response, "result", k.plural)))
	at := slices.IndexFunc(entries, func(entry jsontext.Value) bool { return rawjson.String(rawjson.At(entry, k.key)) == c.Name })
	if at < 0 {
		return enforce.NoSuchName("The server lists no %s %.80q.", k.noun, c.Name)
	}
	_, err := n.traceEntry(k, entries[at])
	return err
}

// traceEntry finds the ability behind a list's entry. Unless the operator has named it, the entry must show nothing that the ability would not.
func (n *Names) traceEntry(k *kind, entry jsontext.Value) (string, error) {
	name := rawjson.String(rawjson.At(entry, k.key))
	ability, err := n.trace(k, name)
	if err == nil && n.written(k)[name] == "" && !resembles(k, entry, n.Rules.Ability(ability).Described) {
		return "", n.untraced(k, name, "fits an ability that the site shows, but the server describes another")
	}
	return ability, err
}

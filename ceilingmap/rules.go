package ceilingmap

import (
	"maps"
	"slices"
	"sync"

	"wp-agent-gateway/wprest/routing"
)

var builtInPacks = sync.OnceValue(BuiltInPacks)

// Settings is what an operator says of a site.
type Settings struct {
	// Own holds the rules in the configuration, and Packs those in files.
	Own   Pack
	Packs []Pack
	// WriteCategories are the ability categories that count as writing.
	WriteCategories []string
	// PrivacyPage is the id of the privacy policy page, which REST does not
	// show. Nil stands for the page that WordPress makes, and 0 for none.
	PrivacyPage *int64
	// MCPServers are the routes of the site's MCP servers, each with a leading slash.
	MCPServers []string
}

// Rules is an operator's settings joined with the built-in packs.
type Rules struct {
	settings  Settings
	routes    map[string][]routeRule // by their patterns' prefix
	postTypes []postTypeRule
	fields    []fieldRule
}

type routeRule struct {
	RouteRule
	pattern routing.Pattern
	name    string
	// own marks a rule in the configuration, whose {name} takes any segment.
	own    bool
	fields ownFields
}

// NewRules checks the settings and prepares them for matching.
func NewRules(settings Settings) (*Rules, error) {
	rules := &Rules{settings: settings, routes: map[string][]routeRule{}}
	for i, pack := range rules.allPacks() {
		for _, rule := range pack.Routes {
			pattern, err := routing.ParsePattern(rule.Match)
			if err != nil {
				return nil, err
			}
			prefix := pattern.Prefix()
			rules.routes[prefix] = append(rules.routes[prefix], routeRule{rule, pattern, pack.Name + ": " + pattern.String(), i == 0, pack.ownFieldsAt(pattern)})
		}
		for _, name := range slices.Sorted(maps.Keys(pack.Fields)) {
			rules.fields = append(rules.fields, fieldRule{pack.Fields[name], name, pack.Name + ": " + name, false})
		}
		for _, key := range slices.Sorted(maps.Keys(pack.Meta)) {
			rule := FieldRule{Requires: pack.Meta[key].Requires, RequiresAny: pack.Meta[key].RequiresAny}
			rules.fields = append(rules.fields, fieldRule{rule, key, pack.Name + ": " + key, true})
		}
		for name, rule := range pack.PostTypes {
			rules.postTypes = append(rules.postTypes, postTypeRule{rule, name, pack.Name + ": the post type " + name})
		}
	}
	return rules, nil
}

// impliedBy returns the capabilities that the packs say these roles get through filters.
func (r *Rules) impliedBy(roles []string) (capabilities []string) {
	for _, pack := range r.packs() {
		for _, role := range roles {
			capabilities = union(capabilities, pack.Roles[role])
		}
	}
	return capabilities
}

// packs returns the operator's packs, and then the built-in ones.
func (r *Rules) packs() []Pack { return slices.Concat(r.settings.Packs, builtInPacks()) }

// allPacks is packs, after the rules in the configuration.
func (r *Rules) allPacks() []Pack { return append([]Pack{r.settings.Own}, r.packs()...) }

package ceilingmap

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/wprest/routing"
)

// Pack is a set of rules for the routes, abilities and meta keys of a plugin or a site.
type Pack struct {
	Name      string                 `yaml:"name"`
	Routes    []RouteRule            `yaml:"routes"`
	Abilities map[string]AbilityRule `yaml:"abilities"`
	// Fields opens a plugin's fields, parameters and meta keys on core's routes, by a pattern of their name.
	Fields map[string]FieldRule `yaml:"fields"`
	// Meta opens meta keys likewise, for those who may edit their object.
	Meta map[string]MetaRule `yaml:"meta"`
	// PostTypes says what is dangerous on core's routes for a post type, by its name.
	PostTypes map[string]PostTypeRule `yaml:"post_types"`
	// OwnFields names, by the start of a route in Routes, the plugin's own fields and parameters there. Any other is
	// another plugin's, and needs a rule under Fields. NAME.* is a list of such objects, as in a batch.
	OwnFields map[string][]string `yaml:"own_fields"`
	// Objects tells policies about the objects in a collection, by its route.
	Objects map[string]change.PluginObject `yaml:"objects"`
	// Roles holds, by a role's name, the capabilities that the plugin gives it through a filter. No user's map shows those.
	Roles map[string][]string `yaml:"roles"`
	// Capabilities are those that the plugin adds and no rule requires. Naming one here
	// only keeps it from being taken for a misspelling in the configuration.
	Capabilities []string `yaml:"capabilities"`
}

// RouteRule says what the calls that it matches need. Every rule that matches applies.
type RouteRule struct {
	// Match is a method and a route, such as "GET /acme/v1/stats/{id}".
	Match string `yaml:"match"`
	// The call needs all of Requires, and one of RequiresAny if that is not nil. The other kinds of rule read them likewise.
	Requires    []string `yaml:"requires"`
	RequiresAny []string `yaml:"requires_any"`
	// Write defaults to true for every method but GET.
	Write     *bool `yaml:"write"`
	Dangerous bool  `yaml:"dangerous"`
	Permanent bool  `yaml:"permanent"`
	// When is a dotted path into the parameters, with * for any entry. The rule
	// then only adds to another, and only if a value there is not empty or false.
	When string `yaml:"when"`
	// WhenSent is like When for several paths, and any value counts: also 0, "", [] and null.
	WhenSent []string `yaml:"when_sent"`
	// OneOf narrows WhenSent to these values.
	OneOf []string `yaml:"one_of"`
	// UnlessStored narrows When or WhenSent to parameters that differ, as a whole, from what a GET of the same route shows.
	UnlessStored bool `yaml:"unless_stored"`
	// Markup lists the paths of parameters that are stored as HTML. If it and Titles are nil, any string may be.
	Markup []string `yaml:"markup"`
	// Titles lists those that are stored as a post's title, which allows fewer tags.
	Titles []string `yaml:"titles"`
	// Saves lists the object's stored texts that the call sends through kses, whether or not it has them.
	Saves []string `yaml:"saves"`
	// EditContext and Withhold are for a route that runs shortcodes or blocks, and apply with surplus. The
	// first sends a read with context=edit, for the stored text. The second lists dotted paths to leave out of the reply.
	EditContext bool     `yaml:"edit_context"`
	Withhold    []string `yaml:"withhold"`
	// Accounts marks a route that edits WordPress users, or reads the one in its path. The never-list
	// then applies, and on a network a user of another site needs manage_network_users.
	Accounts bool `yaml:"accounts"`
}

// AbilityRule says what an ability needs. With neither Requires nor RequiresAny, it leaves that to the next source.
type AbilityRule struct {
	Requires    []string `yaml:"requires"`
	RequiresAny []string `yaml:"requires_any"`
	Write       *bool    `yaml:"write"`
	Dangerous   bool     `yaml:"dangerous"`
	// Markup lists the paths of the input that is stored as HTML. If it is nil, any string may be.
	Markup []string `yaml:"markup"`
	// Unmapped sets aside what the ability says of itself.
	Unmapped bool `yaml:"unmapped"`
}

// FieldRule says what reading and writing a plugin's field needs, besides the call itself.
type FieldRule struct {
	Requires    []string `yaml:"requires"`
	RequiresAny []string `yaml:"requires_any"`
	// Markup lists the paths within the field that are stored as HTML. If it is nil, any string may be.
	Markup []string `yaml:"markup"`
}

// MetaRule says what writing a plugin's meta key needs, besides editing its object.
type MetaRule struct {
	Requires    []string `yaml:"requires"`
	RequiresAny []string `yaml:"requires_any"`
}

// PostTypeRule makes calls on core's routes dangerous, so that they do not get round a plugin's own held routes.
type PostTypeRule struct {
	// DangerousStatus covers creating a post that is neither a draft nor pending, changing
	// a post's status, and changing the date of a published or scheduled one.
	DangerousStatus bool `yaml:"dangerous_status"`
	// DangerousComments covers adding a comment to a post of the type, and moving one there.
	DangerousComments bool `yaml:"dangerous_comments"`
}

// ParsePack reads a rule pack from YAML.
func ParsePack(source []byte) (Pack, error) {
	var pack Pack
	if err := yaml.Load(source, &pack, yaml.WithKnownFields()); err != nil {
		return Pack{}, err
	}
	if pack.Name == "" {
		return Pack{}, errors.New(`the pack has no "name"`)
	}
	for _, rule := range pack.Routes {
		if err := rule.check(); err != nil {
			return Pack{}, err
		}
	}
	for start := range pack.OwnFields {
		if !slices.ContainsFunc(pack.Routes, func(rule RouteRule) bool { return rule.startsWith(start) }) {
			return Pack{}, fmt.Errorf(`"own_fields" names %q, which is not the start of any route in the pack`, start)
		}
	}
	for name, rule := range pack.Abilities {
		if rule.Unmapped && rule.requires().isStated() {
			return Pack{}, fmt.Errorf(`the rule for the ability %q has both "unmapped" and "requires"`, name)
		}
	}
	for name, rule := range pack.Fields {
		if !rule.requires().isStated() {
			return Pack{}, fmt.Errorf(`the rule for the field %q has no "requires": write [] for none`, name)
		}
	}
	for name, rule := range pack.Meta {
		if !rule.requires().isStated() {
			return Pack{}, fmt.Errorf(`the rule for the meta key %q has no "requires": write [] for none`, name)
		}
	}
	for name, requires := range pack.requirements() {
		if requires.anyOf != nil && len(requires.anyOf) == 0 {
			return Pack{}, fmt.Errorf(`"requires_any" in the rule for %q names no capability, so nobody could meet it`, name)
		}
	}
	return pack, nil
}

func (r RouteRule) check() error {
	if _, err := routing.ParsePattern(r.Match); err != nil {
		return err
	}
	switch {
	case r.When != "" && r.WhenSent != nil:
		return fmt.Errorf(`the rule for %q has both "when" and "when_sent": write two rules`, r.Match)
	case r.WhenSent != nil && len(r.WhenSent) == 0, slices.Contains(r.WhenSent, ""):
		return fmt.Errorf(`"when_sent" in the rule for %q must name parameters`, r.Match)
	case r.OneOf != nil && (r.WhenSent == nil || len(r.OneOf) == 0):
		return fmt.Errorf(`"one_of" in the rule for %q needs "when_sent" and at least one value`, r.Match)
	case r.UnlessStored && !r.isConditional():
		return fmt.Errorf(`"unless_stored" in the rule for %q needs "when" or "when_sent"`, r.Match)
	case slices.ContainsFunc(r.conditionPaths(), func(path string) bool { return parameterOf(path) == "*" }):
		return fmt.Errorf(`a path in the condition of the rule for %q must start with a parameter's name, not with *`, r.Match)
	case strings.ContainsAny(strings.Join(r.Saves, ""), ".*"):
		return fmt.Errorf(`"saves" in the rule for %q takes names of fields, not paths into them`, r.Match)
	case !r.requires().isStated() && !r.isConditional():
		return fmt.Errorf(`the rule for %q has no "requires": write [] for a public route`, r.Match)
	}
	return nil
}

//go:embed packs/*.yaml
var packFiles embed.FS

// BuiltInPacks returns the packs that every gateway applies besides the operator's own.
// The caller gets copies. Later releases may have more packs, and more rules in them.
func BuiltInPacks() []Pack {
	names, _ := fs.Glob(packFiles, "packs/*.yaml")
	packs := make([]Pack, len(names))
	for i, name := range names {
		source, _ := packFiles.ReadFile(name)
		var err error
		if packs[i], err = ParsePack(source); err != nil {
			panic(name + ": " + err.Error())
		}
	}
	return packs
}

// CapabilitiesIn lists the capabilities that the packs declare, and those that their rules require.
func CapabilitiesIn(packs []Pack) (names []string) {
	for _, pack := range packs {
		names = append(names, pack.Capabilities...)
		for _, capabilities := range pack.Roles {
			names = append(names, capabilities...)
		}
		for _, requires := range pack.requirements() {
			names = append(append(names, requires.allOf...), requires.anyOf...)
		}
	}
	return names
}

// applyTo gives a tool all of the pack's matching rules, but their capabilities only if no
// earlier source gave any. It returns what they say about writing.
func (p Pack) applyTo(t *Tool) (write *bool) {
	open := t.Rule == "" && !p.withholds(t.Name)
	for _, pattern := range matching(p.Abilities, t.Name) {
		rule := p.Abilities[pattern]
		if open && rule.requires().isStated() {
			t.Requires, t.Rule = union(t.Requires, rule.Requires), p.Name+": "+pattern
		}
		if open && rule.RequiresAny != nil {
			t.RequiresAny = append(t.RequiresAny, rule.RequiresAny)
		}
		if rule.Write != nil && (write == nil || *rule.Write) {
			write = rule.Write
		}
		if rule.Markup != nil {
			t.Markup = append(append([]string{}, t.Markup...), rule.Markup...)
		}
		t.Dangerous = t.Dangerous || rule.Dangerous
	}
	return write
}

// withholds reports whether the pack leaves an ability unmapped. Only a rule for its very name is an exception.
func (p Pack) withholds(name string) bool {
	if p.Abilities[name].requires().isStated() {
		return false
	}
	for pattern, rule := range p.Abilities {
		if rule.Unmapped && routing.MatchName(pattern, name) {
			return true
		}
	}
	return false
}

// matching returns the patterns that a name fits, in order.
func matching[T any](rules map[string]T, name string) []string {
	var patterns []string
	for pattern := range rules {
		if routing.MatchName(pattern, name) {
			patterns = append(patterns, pattern)
		}
	}
	slices.Sort(patterns)
	return patterns
}

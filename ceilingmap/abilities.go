package ceilingmap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest/routing"
)

// AbilitiesRoute lists a site's abilities.
const AbilitiesRoute = "/wp-abilities/v1/abilities"

// ReadAbility reads an ability as the site describes it.
func (m *Map) ReadAbility(ability jsontext.Value) *Tool {
	ability = ability.Clone()
	fields := rawjson.Members(ability)
	meta := rawjson.Members(fields.Get("meta"))
	notes := rawjson.Members(meta.Get("annotations"))
	tool := &Tool{
		Name:                rawjson.String(fields.Get("name")),
		Category:            rawjson.String(fields.Get("category")),
		Dangerous:           isSet(notes.Get("destructive")),
		Mandatory:           rawjson.True(meta.Get("mandatory")),
		InputSchema:         fields.Get("input_schema"),
		Described:           ability,
		SensitiveParameters: rawjson.Strings(meta.Get("sensitive_parameters")),
	}
	tool.Write = !rawjson.True(notes.Get("readonly")) || isSet(meta.Get("write")) || isSet(meta.Get("mutating")) ||
		slices.Contains(m.rules.settings.WriteCategories, tool.Category)

	operatorSaysWrite := applyPack(m.rules.settings.Own, tool)
	packs := m.rules.packs()
	if at := slices.IndexFunc(packs, func(p Pack) bool { return withholds(p, tool.Name) }); at >= 0 {
		tool.WithheldBy = packs[at].Name
	}
	if declared := strings.TrimSpace(rawjson.String(meta.Get("required_capability"))); tool.Rule == "" && declared != "" && tool.WithheldBy == "" {
		tool.Requires, tool.Rule = []string{declared}, "the ability's meta.required_capability"
	}
	for _, pack := range packs {
		if write := applyPack(pack, tool); write != nil && *write {
			tool.Write = true
		}
	}
	if operatorSaysWrite != nil {
		tool.Write = *operatorSaysWrite
	}
	return tool
}

// applyPack takes all of a pack's matching rules, but their capabilities only if no
// earlier source gave any. It returns what they say about writing.
func applyPack(pack Pack, t *Tool) (write *bool) {
	open := t.Rule == "" && !withholds(pack, t.Name)
	for _, pattern := range matching(pack.Abilities, t.Name) {
		rule := pack.Abilities[pattern]
		if open && rule.Requires != nil {
			t.Requires, t.Rule = all(slices.Concat(t.Requires, rule.Requires)...)[0], pack.Name+": "+pattern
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
func withholds(p Pack, name string) bool {
	if p.Abilities[name].Requires != nil {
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

// Tools returns the abilities that the site had when it was described, by name.
func (m *Map) Tools() []*Tool {
	return slices.SortedFunc(maps.Values(m.tools), func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
}

func (r *resolution) needTool(tool *Tool) {
	own := tool.Requirement()
	r.Tool, r.Needs = tool, append(r.Needs, own.Needs...)
	if own.Mapped() {
		r.use(tool.Rule)
	} else {
		r.Unmapped = own.Unmapped
	}
}

func (r *resolution) listAbilities() { r.Catalog = true }

func (r *resolution) getAbility() {
	r.Describes = true
	r.needNamedTool()
}

func (r *resolution) runAbility() {
	r.needNamedTool()
	r.Write, r.Dangerous = r.Tool.Write, r.Tool.Dangerous
	if r.params.Has("_embed") {
		// WordPress would follow whatever links the ability's output holds.
		r.set("_embed", nil)
	}
}

// needNamedTool asks the site about an ability that was registered since its description.
func (r *resolution) needNamedTool() {
	name := r.match.Captures["name"]
	if tool := r.tools[name]; tool != nil {
		r.needTool(tool)
	} else if found := r.ask(AbilitiesRoute + "/" + name); rawjson.String(found.field("name")) == name {
		r.needTool(r.ReadAbility(found.body))
	} else {
		r.Tool = &Tool{Name: name, Write: !r.call.Reads(), Unknown: true}
		r.Unmapped = fmt.Sprintf("The site shows no ability named %.80q.", name)
	}
}

package ceilingmap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// AbilitiesRoute lists a site's abilities.
const AbilitiesRoute = "/wp-abilities/v1/abilities"

// ReadDefault is the Rule of a read-only ability that nothing maps.
const ReadDefault = "default: a read-only ability needs read"

// Tool is an ability or a built-in tool, with what running it needs.
type Tool struct {
	Name     string
	Category string
	// Requires holds its capabilities, and Rule where they come from. With no
	// Rule the tool is unmapped.
	Requires  []string
	Rule      string
	Write     bool
	Dangerous bool
	// Mandatory is the ability's own meta.mandatory.
	Mandatory   bool
	InputSchema jsontext.Value
	// SensitiveParameters holds dotted paths into the input.
	SensitiveParameters []string
	// Unknown marks a name that the site shows no ability for.
	Unknown bool
	// Described is the ability as the site describes it.
	Described jsontext.Value

	// withheldBy names a pack that takes no word but the operator's for what the ability needs.
	withheldBy string
}

// Tool reads an ability as the site describes it.
func (m *Map) Tool(ability jsontext.Value) *Tool {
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

	operatorSaysWrite := tool.apply(m.rules.settings.Own)
	packs := m.rules.packs()
	if at := slices.IndexFunc(packs, func(p Pack) bool { return p.withholds(tool.Name) }); at >= 0 {
		tool.withheldBy = packs[at].Name
	}
	if declared := strings.TrimSpace(rawjson.String(meta.Get("required_capability"))); tool.Rule == "" && declared != "" && tool.withheldBy == "" {
		tool.Requires, tool.Rule = []string{declared}, "the ability's meta.required_capability"
	}
	for _, pack := range packs {
		if write := tool.apply(pack); write != nil && *write {
			tool.Write = true
		}
	}
	if operatorSaysWrite != nil {
		tool.Write = *operatorSaysWrite
	}
	if tool.Rule == "" && !tool.Write && tool.withheldBy == "" {
		tool.Requires, tool.Rule = []string{"read"}, ReadDefault
	}
	return tool
}

// apply takes all of a pack's matching rules, but their capabilities only if no
// earlier source gave any. It returns what they say about writing.
func (t *Tool) apply(pack Pack) (write *bool) {
	open := t.Rule == "" && !pack.withholds(t.Name)
	for _, pattern := range matching(pack.Abilities, t.Name) {
		rule := pack.Abilities[pattern]
		if open && rule.Requires != nil {
			t.Requires, t.Rule = all(slices.Concat(t.Requires, rule.Requires)...)[0], pack.Name+": "+pattern
		}
		if rule.Write != nil && (write == nil || *rule.Write) {
			write = rule.Write
		}
		t.Dangerous = t.Dangerous || rule.Dangerous
	}
	return write
}

// withholds reports whether the pack leaves an ability unmapped. Only a rule for its very name is an exception.
func (p Pack) withholds(name string) bool {
	if p.Abilities[name].Requires != nil {
		return false
	}
	for pattern, rule := range p.Abilities {
		if rule.Unmapped && MatchName(pattern, name) {
			return true
		}
	}
	return false
}

// matching returns the patterns that a name fits, in order.
func matching[T any](rules map[string]T, name string) []string {
	var patterns []string
	for pattern := range rules {
		if MatchName(pattern, name) {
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

// Requirement returns what running the tool needs.
func (t *Tool) Requirement() *Requirement {
	r := resolution{Requirement: Requirement{Rules: []string{"tool: " + t.Name}, Write: t.Write, Dangerous: t.Dangerous}}
	r.needTool(t)
	return &r.Requirement
}

func (r *resolution) needTool(tool *Tool) {
	r.Tool = tool
	if tool.Rule == "" {
		why := "can write, and nothing says which capability it needs"
		if tool.withheldBy != "" {
			why = fmt.Sprintf("is left unmapped by the rule pack %q", tool.withheldBy)
		} else if !tool.Write {
			why = "is hidden from REST, and nothing says which capability it needs"
		}
		r.Unmapped = fmt.Sprintf("The ability %q %s. An operator can add under the site's abilities: %[1]s: {requires: [CAPABILITY]}", tool.Name, why)
		return
	}
	r.use(tool.Rule)
	r.need(fmt.Sprintf("The ability %q", tool.Name), all(tool.Requires...))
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
		r.needTool(r.Map.Tool(found.body))
	} else {
		r.Tool = &Tool{Name: name, Write: !r.call.Reads(), Unknown: true}
		r.Unmapped = fmt.Sprintf("The site shows no ability named %.80q.", name)
	}
}

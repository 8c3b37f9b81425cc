package ceilingmap

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Tool is an ability or a built-in tool, with what running it needs.
type Tool struct {
	Name     string
	Category string
	// Requires holds its capabilities, and Rule where they come from. With no
	// Rule the tool is unmapped.
	Requires []string
	Rule     string
	// RequiresAny holds further lists. The tool needs one capability of each.
	RequiresAny [][]string
	Write       bool
	Dangerous   bool
	// Mandatory is the ability's own meta.mandatory.
	Mandatory   bool
	InputSchema jsontext.Value
	// SensitiveParameters holds dotted paths into the input.
	SensitiveParameters []string
	// Markup holds the dotted paths of the input that is stored as HTML. If it is nil, any string may be.
	Markup []string
	// Unknown marks a name that the site shows no ability for.
	Unknown bool
	// Described is the ability as the site describes it.
	Described jsontext.Value
	// WithheldBy names the pack, if any, whose [AbilityRule] marks the ability as unmapped.
	// What the ability says that it needs then counts for nothing.
	WithheldBy string
}

// Requirement returns what running the tool needs.
func (t *Tool) Requirement() *Requirement {
	r := &Requirement{Rules: []string{"tool: " + t.Name}, Write: t.Write, Dangerous: t.Dangerous, Tool: t}
	r.Opaque = !t.Unknown && (t.Rule == "" || t.Rule == ownDeclaration)
	if t.Rule == "" {
		why := "does not say which capability it needs, and no rule does"
		if t.WithheldBy != "" {
			why = fmt.Sprintf("is left unmapped by the rule pack %q", t.WithheldBy)
		}
		r.Unmapped = fmt.Sprintf("The ability %q %s. An operator can add under the site's abilities: %[1]s: {requires: [CAPABILITY]}", t.Name, why)
		return r
	}
	r.Rules = append(r.Rules, t.Rule)
	action := fmt.Sprintf("The ability %q", t.Name)
	r.Needs = requires{allOf: t.Requires}.needs(action, t.Rule)
	for _, anyOf := range t.RequiresAny {
		r.Needs = append(r.Needs, requires{anyOf: anyOf}.needs(action, t.Rule)...)
	}
	return r
}

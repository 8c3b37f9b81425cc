package ceilingmap

import (
	"wp-agent-gateway/internal/rawjson"
)

// Ability returns the ability of that name, or nil if the site did not show one when it was described.
func (m *Map) Ability(name string) *Tool { return m.tools[name] }

// WithHidden returns the rules for running one ability that the site keeps out of REST.
// Its annotations cannot be read, so it writes unless a rule says otherwise, and is dangerous if it writes.
func (m *Map) WithHidden(name string) *Map {
	tool := m.ReadAbility(rawjson.Object{{Name: "name", Value: rawjson.Quote(name)}}.Value())
	tool.Dangerous = tool.Dangerous || tool.Write
	return m.With(tool)
}

// With returns the rules for running one ability that the site's description lacks.
func (m *Map) With(tool *Tool) *Map {
	narrowed := *m
	narrowed.tools = map[string]*Tool{tool.Name: tool}
	return &narrowed
}

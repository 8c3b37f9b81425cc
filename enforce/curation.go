package enforce

import (
	"slices"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/wprest/routing"
)

// Curation chooses the tools that an agent is offered. It is not the boundary:
// an offered tool still meets the ceiling. Names may hold *.
type Curation struct {
	// Allow and AllowCategories opt write-capable tools in.
	Allow           []string
	AllowCategories []string
	// Only, unless nil, leaves out every other tool.
	Only []string
	// Deny always wins.
	Deny []string
	// Mandatory tools survive Only and the write gate.
	Mandatory           []string
	MandatoryCategories []string
	// AllowWriteTools opts every write-capable tool in.
	AllowWriteTools bool
}

// removes says why a tool is not offered, or "".
func (c Curation) removes(tool *ceilingmap.Tool, autonomous bool) string {
	switch {
	case tool == nil:
	case names(c.Deny, tool.Name):
		return "tools.deny names it"
	case tool.Mandatory || names(c.Mandatory, tool.Name) || names(c.MandatoryCategories, tool.Category):
		return ""
	case c.Only != nil && !names(c.Only, tool.Name):
		return "tools.only does not name it"
	case tool.Write && !tool.Unknown && autonomous && !c.optsIn(tool):
		return "it can write, and tools.allow does not name it"
	}
	return ""
}

func (c Curation) optsIn(tool *ceilingmap.Tool) bool {
	return c.AllowWriteTools || names(c.Allow, tool.Name) || names(c.Only, tool.Name) || names(c.AllowCategories, tool.Category)
}

func names(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return routing.MatchName(pattern, name) })
}

package mcp

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"wp-agent-gateway/internal/pipeline"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/door/mcp/tools"
)

// maxName is the longest name that every model's API takes.
const maxName = 64

// Tool is one of a site's tools: a built-in one, or else an ability.
type Tool struct {
	BuiltIn *tools.Tool
	Ability *Ability
	// Least is what any call of the tool needs. It must not be changed.
	Least  *ceilingmap.Requirement
	listed *sdk.Tool
	// maker is a built-in tool as the pipeline knows it. It is nil for an ability.
	maker *pipeline.Tool
}

// Catalog is all the tools of a site, as one of its users sees it, before curation. It is immutable.
type Catalog struct {
	Site  *ceilingmap.Map
	Tools []*Tool
	// Collisions holds each MCP name that several tools would have, with their own names. None of them is a tool.
	Collisions map[string][]string
	byName     map[string]*Tool
}

func NewCatalog(site *ceilingmap.Map) *Catalog {
	c := &Catalog{Site: site, byName: map[string]*Tool{}, Collisions: map[string][]string{}}
	claims := map[string][]string{}
	add := func(own string, tool *Tool) {
		tool.listed.Name = Name(own)
		claims[tool.listed.Name] = append(claims[tool.listed.Name], own)
		c.Tools = append(c.Tools, tool)
	}
	for _, tool := range tools.All() {
		if needs := tool.Needs(site); len(needs) > 0 {
			add(tool.Name, builtIn(tool, needs))
		}
	}
	for _, tool := range site.Tools() {
		ability := newAbility(tool)
		add(tool.Name, &Tool{Ability: ability, Least: tool.Requirement(), listed: ability.listed()})
	}
	c.Tools = slices.DeleteFunc(c.Tools, func(tool *Tool) bool {
		name := tool.listed.Name
		if len(claims[name]) > 1 {
			c.Collisions[name] = claims[name]
			return true
		}
		c.byName[name] = tool
		return false
	})
	return c
}

// Find returns the tool with that MCP name, or nil.
func (c *Catalog) Find(name string) *Tool { return c.byName[name] }

var separator = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Name returns the MCP name of an ability or a built-in tool. One that would be too long ends in a hash of the whole.
func Name(own string) string {
	name := separator.ReplaceAllString(own, "-")
	if len(name) <= maxName {
		return name
	}
	hash := sha256.Sum256([]byte(own))
	return fmt.Sprintf("%s-%x", name[:maxName-9], hash[:4])
}

// Via describes a built-in tool to curation. One that this release lacks counts as writing.
func Via(name string) *ceilingmap.Tool {
	if tool := tools.Named(name); tool != nil {
		return &ceilingmap.Tool{Name: name, Write: tool.Write, Dangerous: tool.Dangerous, InputSchema: tool.InputSchema}
	}
	return &ceilingmap.Tool{Name: name, Write: true}
}

// Restore returns a built-in tool as the pipeline knows it, for a call that it made and that was held.
func Restore(name string) *pipeline.Tool {
	maker := &pipeline.Tool{Via: Via(name)}
	if tool := tools.Named(name); tool != nil {
		maker.Narrow = tool.Recheck
	}
	return maker
}

func builtIn(tool *tools.Tool, needs [][]string) *Tool {
	rule, maker := "tool: "+tool.Name, Restore(tool.Name)
	maker.Least = &ceilingmap.Requirement{
		Rules: []string{rule}, Via: maker.Via,
		Needs: []ceilingmap.Need{{Action: fmt.Sprintf("The tool %q", tool.Name), AnyOf: needs, Rule: rule}},
	}
	return &Tool{
		BuiltIn: tool, Least: maker.Least, maker: maker,
		listed: &sdk.Tool{
			Title: tool.Title, Description: tool.Description, InputSchema: tool.InputSchema,
			Annotations: &sdk.ToolAnnotations{
				ReadOnlyHint: !tool.Write, DestructiveHint: new(tool.Dangerous || tool.Overwrites),
				IdempotentHint: tool.Idempotent || !tool.Write, OpenWorldHint: new(false),
			},
		},
	}
}

package proxy

import (
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/tools"
)

// builtIn describes a built-in tool to curation. One that this release lacks counts as writing.
func builtIn(name string) *ceilingmap.Tool {
	tool := tools.Named(name)
	return &ceilingmap.Tool{Name: name, Write: tool == nil || tool.Write}
}

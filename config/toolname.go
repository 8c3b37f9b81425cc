package config

import (
	"regexp"
	"slices"
	"strings"

	"wp-agent-gateway/internal/nearest"
	"wp-agent-gateway/internal/routing"
	"wp-agent-gateway/internal/tools"
)

var toolName = regexp.MustCompile(`^[\w.*/-]+$`)

// checkTool takes the name of an ability or of a built-in tool.
func checkTool(r *report, at *place, name string) {
	var builtIn []string
	for _, tool := range tools.All() {
		builtIn = append(builtIn, tool.Name)
	}
	meant, isClose := nearest.Name(name, builtIn)
	switch {
	case name == "*":
		r.warn(at, `"*" matches no ability; write "*/*" for all abilities, and "*.*" for all built-in tools`)
	case strings.Contains(name, "/") || !isToolName(name):
		checkAbility(r, at, name)
	case slices.ContainsFunc(builtIn, func(tool string) bool { return routing.MatchName(name, tool) }):
	case isClose:
		r.warn(at, "%q matches no tool; did you mean %q?", name, meant)
	default:
		r.warn(at, `%q matches no tool; write an ability as namespace/name, and a built-in tool like "post.create"`, name)
	}
}

func checkAbility(r *report, at *place, name string) {
	switch {
	case !isToolName(name):
		r.fail(at, `%q is not a tool name; write each like "acme/publish-post" or "acme/*", with commas between them`, name)
	case !abilityName.MatchString(name):
		r.warn(at, `%q matches no ability; write namespace/name in a-z, 0-9 and "-" ("*" stays within one part, so all of them is "*/*")`, name)
	}
}

func isToolName(name string) bool { return toolName.MatchString(name) && !strings.Contains(name, "**") }

package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"wp-agent-gateway/internal/text/nearest"
	"wp-agent-gateway/wprest/routing"
)

var (
	// plainName is safe in a token, a log line, a metric label and a command.
	plainName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	// These two follow the register methods of WP_Abilities_Registry and
	// WP_Ability_Categories_Registry.
	abilityName  = regexp.MustCompile(`^[a-z0-9*-]+/[a-z0-9*-]+$`)
	categoryName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	toolName     = regexp.MustCompile(`^[\w.*/-]+$`)
)

func checkName(r *report, at *place, name string) {
	if !plainName.MatchString(name) {
		r.fail(at.on(at.line), `not a plain name; use up to 64 of A-Z, a-z, 0-9, ".", "_" and "-", starting with a letter or a digit`)
	}
}

func checkPattern(r *report, at *place, text string) {
	if _, err := routing.ParsePattern(text); err != nil {
		r.fail(at, "%v", err)
	}
}

func checkCategories(r *report, at *place, names []string) {
	for i, name := range names {
		if !categoryName.MatchString(name) {
			r.fail(at.item(i), `%q is not a category's slug; write each in a-z, 0-9 and "-", with commas between them`, name)
		}
	}
}

// checkTool takes the name of an ability or of a built-in tool.
func checkTool(r *report, at *place, name string) {
	switch {
	case name == "*":
		r.warn(at, `"*" matches no ability; write "*/*" for all abilities, and "*.*" for all built-in tools`)
	case strings.Contains(name, "/") || !isToolName(name):
		checkAbility(r, at, name)
	default:
		checkBuiltInTool(r, at, name)
	}
}

// builtInTools repeats the names of the MCP door's tools, which this package may not import. A test compares the two.
func builtInTools() []string {
	return []string{
		"approval.status", "comment.list", "comment.reply", "comment.set_status", "content.gaps", "content.replace", "content.scheduled",
		"media.list", "media.upload", "ops.recent_changes", "post.create", "post.delete", "post.get", "post.list", "post.update",
		"post.update_many", "site.briefing", "system.ping",
		"term.create", "term.list", "wc.product.clear_expired_sales", "wc.product.find_missing_images", "wc.product.list",
		"wc.product.list_expired_promotions", "wc.report.revenue",
	}
}

func checkBuiltInTool(r *report, at *place, name string) {
	names := builtInTools()
	if slices.ContainsFunc(names, func(tool string) bool { return routing.MatchName(name, tool) }) {
		return
	}
	r.warn(at, "%q matches no tool; %s", name,
		suggest(name, names, `write an ability as namespace/name, and a built-in tool like "post.create"`))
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

func checkChoice[T ~string](r *report, at *place, chosen T, choices []T) {
	if slices.Contains(choices, chosen) {
		return
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	r.fail(at, "unknown value; %s", nearest.Remedy(string(chosen), names))
}

func suggest(typed string, known []string, otherwise string) string {
	if name, ok := nearest.Name(typed, known); ok {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return otherwise
}

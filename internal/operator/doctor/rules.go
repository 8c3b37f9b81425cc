package doctor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// checkRules compares the rules with what the site has.
func (e *examination) checkRules(m *ceilingmap.Map, index jsontext.Value) {
	handlers := handlersOf(m, index)
	e.checkMCPServers(m, index)
	if e.borrowers || len(e.agentsOf("")) > 0 {
		e.checkUnmapped(m, handlers)
	}
	e.list(Finding{Level: Warning, Check: "tool_collisions", Items: collisions(m),
		Message: "these tools would share one name in MCP, so /mcp offers none of them",
		Remedy:  "Rename one of the abilities, or call them over REST."})

	idle := e.idleRouteRules(m, handlers)
	if m.UserID != 0 { // a visitor is shown no abilities
		idle = append(idle, e.idleToolNames(m)...)
	}
	e.list(Finding{Level: Warning, Check: "idle_rules", Items: append(idle, e.idleMetaRules(handlers)...),
		Message: "these rules match nothing on the site",
		Remedy:  "Check their spelling, and that their plugin is active."})
}

func unmappedRoutes(m *ceilingmap.Map, handlers []handler) []string {
	// Whether a route has a rule needs no look-up, so the session is given no way to make one.
	session := m.Begin(nil, func(string) bool { return true }, time.Time{})
	var unmapped []string
	for _, h := range handlers {
		r := session.Foresee(&wprest.Call{Method: h.method, Route: h.example})
		if name := h.method + " " + h.template; len(r.Rules) == 0 && r.Never == "" && !slices.Contains(unmapped, name) {
			unmapped = append(unmapped, name)
		}
	}
	return unmapped
}

func unmappedAbilities(m *ceilingmap.Map, writing bool) []string {
	var names []string
	for _, tool := range m.Tools() {
		if tool.Rule == "" && tool.Write == writing {
			names = append(names, tool.Name)
		}
	}
	return names
}

func collisions(m *ceilingmap.Map) []string {
	var found []string
	for name, claims := range mcp.NewCatalog(m).Collisions {
		found = append(found, name+": "+strings.Join(claims, ", "))
	}
	slices.Sort(found)
	return found
}

var wildcard = regexp.MustCompile(`\{[^}]*\}|\*`)

// idleRouteRules tries each rule on an example of every route, and examples of the rule on the index.
func (e *examination) idleRouteRules(m *ceilingmap.Map, handlers []handler) []string {
	var idle []string
	for _, rule := range e.site.Routes {
		pattern, err := routing.ParsePattern(rule.Match)
		matches := err == nil && slices.ContainsFunc(handlers, func(h handler) bool {
			return pattern.Matches(h.method, h.example) || slices.ContainsFunc([]string{"1", "a"}, func(filler string) bool {
				route := wildcard.ReplaceAllString(strings.Fields(rule.Match)[1], filler)
				return pattern.Matches(h.method, route) && m.Index.Find(h.method, route) != nil
			})
		})
		if !matches {
			idle = append(idle, fmt.Sprintf("routes: %s (line %d)", rule.Match, rule.Line))
		}
	}
	return idle
}

func (e *examination) idleToolNames(m *ceilingmap.Map) []string {
	var idle []string
	known := slices.Clone(m.Tools())
	for _, tool := range tools.All() {
		known = append(known, mcp.Via(tool.Name))
	}
	check := func(key string, patterns []string) {
		for _, pattern := range patterns {
			if !slices.ContainsFunc(known, func(tool *ceilingmap.Tool) bool { return routing.MatchName(pattern, tool.Name) }) {
				idle = append(idle, key+": "+pattern)
			}
		}
	}
	check("abilities", slices.Sorted(maps.Keys(e.site.Abilities)))
	for _, agent := range e.agents(func(*config.Agent) bool { return true }) {
		at := "agents." + agent.Name + ".tools."
		check(at+"allow", agent.Tools.Allow)
		check(at+"only", agent.Tools.Only)
		check(at+"deny", agent.Tools.Deny)
		check(at+"mandatory", agent.Tools.Mandatory)
	}
	return idle
}

// idleMetaRules goes by the keys that the index declares for each route's meta parameter.
func (e *examination) idleMetaRules(handlers []handler) []string {
	idle := slices.Sorted(maps.Keys(e.site.Meta))
	for _, h := range handlers {
		for _, key := range h.metaKeys() {
			idle = slices.DeleteFunc(idle, func(pattern string) bool { return routing.MatchName(pattern, key.Name) })
		}
	}
	for i := range idle {
		idle[i] = "meta: " + idle[i]
	}
	return idle
}

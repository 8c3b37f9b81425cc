package enforce

import (
	"cmp"
	"slices"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// Waivers are the dangerous calls that an agent may make unattended. They never
// waive the approval that a capability needs.
type Waivers struct{ entries []waiver }

type waiver struct {
	tool      string
	route     routing.Pattern
	permanent bool
}

// ParseWaivers reads tool names and "METHOD /route" patterns. An entry covers a
// permanent deletion only if it ends in ?force.
func ParseWaivers(entries []string) (Waivers, error) {
	var w Waivers
	for _, entry := range entries {
		var parsed waiver
		entry, parsed.permanent = strings.CutSuffix(strings.TrimSpace(entry), "?force")
		if len(strings.Fields(entry)) == 1 {
			parsed.tool = strings.TrimSpace(entry)
		} else if pattern, err := routing.ParsePattern(entry); err != nil {
			return Waivers{}, err
		} else {
			parsed.route = pattern
		}
		w.entries = append(w.entries, parsed)
	}
	return w, nil
}

func (w Waivers) cover(call *wprest.Call, r *ceilingmap.Requirement) bool {
	return slices.ContainsFunc(w.entries, func(entry waiver) bool {
		switch {
		case r.Permanent && !entry.permanent:
			return false
		case entry.tool != "":
			tool := cmp.Or(r.Tool, r.Via)
			return tool != nil && routing.MatchName(entry.tool, tool.Name)
		case r.Template != "" && !entry.route.Fits(r.Template):
			return false // /orders/{id} does not waive /orders/batch
		}
		return slices.ContainsFunc(r.Methods, func(method string) bool { return entry.route.Matches(method, call.Route) })
	})
}

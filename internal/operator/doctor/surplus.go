package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/wprest"
)

// checkUnmapped says what is closed on this site to the agents that borrow a user or have none.
func (e *examination) checkUnmapped(m *ceilingmap.Map, handlers []handler) {
	e.list(Finding{Level: Note, Check: "unmapped_routes", Items: unmappedRoutes(m, e.withoutMCPServers(handlers)),
		Message: "routes that are refused to a borrowed user until they have a rule",
		Remedy:  fmt.Sprintf(`Add {match: "METHOD /route", requires: [CAP]} to sites.%s.routes.`, e.site.Name)})
	remedy := fmt.Sprintf("Add NAME: {requires: [CAP]} to sites.%s.abilities.", e.site.Name)
	e.list(Finding{Level: Note, Check: "unmapped_abilities", Items: unmappedAbilities(m, true),
		Message: "writing abilities that are refused to a borrowed user until they have a rule", Remedy: remedy})
	e.list(Finding{Level: Note, Check: "unmapped_reads", Items: unmappedAbilities(m, false),
		Message: "read-only abilities that are refused to a borrowed user until they have a rule", Remedy: remedy})
	if !e.borrowers {
		return
	}
	e.list(Finding{Level: Note, Check: "unmapped_fields", Items: unmappedFields(m, handlers),
		Message: "plugins' fields that are closed to a borrowed user until they have a rule",
		Remedy:  fmt.Sprintf("Add NAME: {requires: [CAP]} to sites.%s.fields.", e.site.Name)})
	e.list(Finding{Level: Note, Check: "visitor_reads", Items: visitorReads(m, handlers),
		Message: "reads that require nothing, and so are sent as a visitor",
		Remedy:  "To send one as the user, name a capability under requires."})
}

// unmappedFields tries each handler with all the parameters and meta keys that it declares.
func unmappedFields(m *ceilingmap.Map, handlers []handler) []string {
	session := m.Inspect(time.Time{})
	var names []string
	for _, h := range handlers {
		call := &wprest.Call{Method: h.method, Route: h.example, Params: wprest.Params{}}
		match := m.Index.Find(h.method, h.example)
		for _, arg := range h.args {
			if match != nil && match.Captures[arg.Name] == "" {
				call.Params[arg.Name] = jsontext.Value("null")
			}
		}
		if keys := h.metaKeys(); keys != nil {
			call.Params["meta"] = keys.Value()
		}
		names = append(names, session.Foresee(call).UnmappedFields...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func visitorReads(m *ceilingmap.Map, handlers []handler) []string {
	session := m.Inspect(time.Time{})
	var reads []string
	for _, h := range handlers {
		if session.Foresee(&wprest.Call{Method: h.method, Route: h.example}).Sender == ceilingmap.VisitorOnly {
			reads = append(reads, h.method+" "+h.template)
		}
	}
	for _, tool := range m.Tools() {
		if tool.Rule != "" && !tool.Write && len(tool.Requirement().Needs) == 0 {
			reads = append(reads, tool.Name)
		}
	}
	return reads
}

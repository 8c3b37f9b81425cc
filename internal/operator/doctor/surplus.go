package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/wprest"
)

const ownUser = "give the agent a WordPress user of its own and an unrestricted ceiling."

// checkSurplus says what the agents whose user may hold more than their ceiling cannot do on this site.
func (e *examination) checkSurplus(m *ceilingmap.Map, handlers []handler) {
	var agents []string
	for _, agent := range e.agents(func(a *config.Agent) bool { return a.User != "" && a.PrincipalAs(m.User).HasSurplus() }) {
		agents = append(agents, agent.Name)
	}
	if agents == nil {
		return
	}
	e.list(Finding{Level: Note, Check: "unmapped_fields", Items: unmappedFields(m, handlers),
		Message: "plugins' fields that are closed until they have a rule",
		Remedy:  fmt.Sprintf("Add NAME: {requires: [CAP]} to sites.%s.fields.", e.site.Name)})
	e.list(Finding{Level: Note, Check: "visitor_reads", Items: visitorReads(m, handlers),
		Message: "reads that require nothing, and so are sent as a visitor",
		Remedy:  "To send one as the user, name a capability under requires."})
	e.add(Finding{Level: Note, Check: "surplus", Items: agents,
		Message: "agents that get no HTML rendered as their user, and whose input to plugins is checked for markup",
		Remedy:  "To lift both, " + ownUser})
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

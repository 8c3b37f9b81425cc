package suggest

import (
	"fmt"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/lazy"
	"wp-agent-gateway/wprest"
)

// OptIn is the abilities of one plugin that an agent would be offered if tools.allow named them.
type OptIn struct {
	// Plugin is the abilities' namespace.
	Plugin string
	// LikeReads do not say whether they write, and are named like reads. A name proves nothing, so a person must check each.
	LikeReads []string
	// Others write, or may.
	Others []string
}

// readingName matches the words with which plugins name an ability that only reads.
var readingName = lazy.Regexp(`[/-](get|list|search|query|read)(-|$)`)

// OptIns groups by plugin the abilities that only the want of an opt-in keeps from an agent.
func OptIns(agent *config.Agent, m *ceilingmap.Map) (groups []OptIn) {
	now, optedIn := SubjectOf(agent, m), SubjectOf(agent, m)
	optedIn.Curation.AllowWriteTools = true
	// The tools come in the order of their names, and so of their plugins.
	for _, tool := range m.Tools() {
		if now.Offers(tool) || !optedIn.Offers(tool) {
			continue
		}
		plugin, _, _ := strings.Cut(tool.Name, "/")
		if len(groups) == 0 || groups[len(groups)-1].Plugin != plugin {
			groups = append(groups, OptIn{Plugin: plugin})
		}
		group := &groups[len(groups)-1]
		if isSilent(tool) && readingName().MatchString(tool.Name) {
			group.LikeReads = append(group.LikeReads, tool.Name)
		} else {
			group.Others = append(group.Others, tool.Name)
		}
	}
	return groups
}

// isSilent is true for an ability that says neither that it writes nor that it destroys.
func isSilent(tool *ceilingmap.Tool) bool {
	meta := rawjson.At(tool.Described, "meta")
	saysItWrites := rawjson.At(meta, "annotations", "readonly").Kind() == 'f' || wprest.IsTrue(rawjson.At(meta, "write")) || wprest.IsTrue(rawjson.At(meta, "mutating"))
	return !saysItWrites && !tool.Dangerous
}

// String proposes the exact names of those that look like reads, and never a wildcard for them.
func (o OptIn) String() string {
	var parts []string
	if o.LikeReads != nil {
		parts = append(parts, fmt.Sprintf("%d named like reads, to check and then allow: %s", len(o.LikeReads), strings.Join(o.LikeReads, ", ")))
	}
	if o.Others != nil {
		parts = append(parts, fmt.Sprintf("%d that may write: %s", len(o.Others), strings.Join(o.Others, ", ")))
	}
	return o.Plugin + ": " + strings.Join(parts, "; ")
}

// SubjectOf returns the agent as it is judged when its ceiling is enforced.
func SubjectOf(agent *config.Agent, m *ceilingmap.Map) *enforce.Subject {
	subject, _ := agent.Subject() // Loading the configuration has found any fault.
	subject.Principal, subject.UserCapabilities, subject.Observe = agent.PrincipalAs(m.User), m.UserCapabilities, false
	return &subject
}

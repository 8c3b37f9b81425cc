package doctor

import (
	"fmt"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/operator/suggest"
	"wp-agent-gateway/principal"
)

// mostTools is the longest list that OpenAI's API and VS Code take. Some clients take fewer.
const mostTools = 128

// checkAgent says how the agent's user compares with its ceiling, and what the agent is offered.
func (e *examination) checkAgent(m *ceilingmap.Map, catalog *mcp.Catalog, agent *config.Agent) {
	subject := suggest.SubjectOf(agent, m)
	switch p := subject.Principal; {
	case p.RoleMismatch() != "":
		e.add(Finding{Level: Fault, Check: "role", User: agent.User, Agent: agent.Name, Message: "every call is refused. " + p.RoleMismatch(),
			Remedy: fmt.Sprintf("In WordPress, give the user the role %s and nothing else; or change agents.%s.role.", agent.Role, agent.Name)})
		return
	case p.HasSurplus():
		e.borrowers = true
		e.add(borrowedUser(agent, m, p))
	default:
		e.add(Finding{Level: OK, Check: "own_user", User: agent.User, Agent: agent.Name,
			Message: "the user holds nothing beyond the agent's ceiling, so plugins work without rules"})
	}

	var groups, counts []string
	for _, group := range suggest.OptIns(agent, m) {
		groups = append(groups, group.String())
		counts = append(counts, fmt.Sprint(len(group.LikeReads)+len(group.Others), " of ", group.Plugin))
	}
	e.list(Finding{Level: Note, Check: "opt_in", Agent: agent.Name, Items: groups,
		Message: "abilities are hidden because they may write: " + strings.Join(counts, ", "),
		Remedy:  fmt.Sprintf("Name those that the agent needs in agents.%s.tools.allow. PLUGIN/* opts in all of a plugin's.", agent.Name)})

	offered := 0
	for _, tool := range catalog.Tools {
		if subject.DecideOffer(tool.Least).Verdict == enforce.Allow {
			offered++
		}
	}
	if offered > mostTools {
		e.add(Finding{Level: Warning, Check: "tool_count", Agent: agent.Name,
			Message: fmt.Sprintf("the agent is offered %d tools, and common clients take at most %d", offered, mostTools),
			Remedy:  fmt.Sprintf("Keep those that it needs with agents.%s.tools.only, or leave plugins out with tools.deny.", agent.Name)})
	}
}

func borrowedUser(agent *config.Agent, m *ceilingmap.Map, p principal.Principal) Finding {
	why := "holds capabilities beyond its ceiling"
	f := Finding{Level: Note, Check: "surplus", User: agent.User, Agent: agent.Name, Items: p.Surplus(),
		Remedy: fmt.Sprintf(`Run "gateway agent provision %s --admin LOGIN" to give it a user of its own.`, agent.Name)}
	if p.Surplus() == nil {
		why = "may hold more than its ceiling, because " + m.User.Doubt
		f.Level, f.Remedy = Warning, "Find the plugin or the setting that does this, and exempt the user from it."
	}
	f.Message = "the agent borrows a user that " + why + ". So plugins' routes, abilities and fields are closed to it until they have a rule, " +
		"and it gets no HTML rendered as that user"
	return f
}

package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/principal"
)

func agentCommand(a *app) *cobra.Command {
	return group(&cobra.Command{
		Use:     "agent",
		Short:   "Show the configured agents",
		Example: "  gateway agent list",
	}, agentListCommand(a))
}

// agentRow is a line of agent list.
type agentRow struct {
	Agent      string `json:"agent"`
	Site       string `json:"site"`
	User       string `json:"user,omitzero"`
	AuthSource string `json:"auth_source"`
	Autonomous bool   `json:"autonomous"`
	Mode       string `json:"mode"`
	// Ceiling is what needs no approval, or "*" for all that the user has and Deny leaves.
	Ceiling      []string `json:"ceiling"`
	WithApproval []string `json:"with_approval"`
	Deny         []string `json:"deny"`
}

func agentListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the agents and their ceilings",
		Long: `List the agents and their ceilings, offline. A capability also has to be one
that the agent's WordPress user has, which "gateway explain" shows.`,
		Example: `  gateway agent list
  gateway agent list --json`,
		Args: takes(),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.LoadWithoutSitePasswords(a.configPath)
		if err != nil {
			return err
		}
		var rows []agentRow
		for _, name := range agentNames(cfg) {
			rows = append(rows, newAgentRow(cfg.Agents[name]))
		}
		return printListing(cmd.OutOrStdout(), *asJSON, rows, agentRow.cells,
			"AGENT", "SITE", "USER", "AUTH SOURCE", "MODE", "CEILING", "WITH APPROVAL", "DENY")
	}
	return cmd
}

func newAgentRow(agent *config.Agent) agentRow {
	p := principalOf(agent)
	row := agentRow{
		Agent: agent.Name, Site: agent.Site, User: agent.User, AuthSource: string(agent.AuthSource),
		Autonomous: p.Autonomous(), Mode: string(agent.Mode), Deny: agent.Deny,
	}
	// No configuration can name "*", so only a ceiling without an allow-list allows it.
	base := "read"
	if p.Ceiling.Allows("*") {
		base = "*"
	}
	for _, capability := range capabilityList(slices.Concat([]string{base}, agent.Grant, agent.GrantWithApproval)) {
		switch {
		case !p.Ceiling.Allows(capability):
		case p.Ceiling.NeedsApproval(capability):
			row.WithApproval = append(row.WithApproval, capability)
		default:
			row.Ceiling = append(row.Ceiling, capability)
		}
	}
	return row
}

func (r agentRow) cells() []string {
	return []string{
		r.Agent, r.Site, r.User, r.AuthSource, r.Mode,
		strings.Join(r.Ceiling, ","), strings.Join(r.WithApproval, ","), strings.Join(r.Deny, ","),
	}
}

// principalOf is the agent as far as it is known offline. Of the user's id, only whether it is 0 shapes a ceiling.
func principalOf(agent *config.Agent) principal.Principal {
	var userID int64
	if agent.User != "" {
		userID = 1
	}
	return principal.New(agent.Name, agent.AuthSource, userID,
		principal.Grants{Grant: agent.Grant, GrantWithApproval: agent.GrantWithApproval, Deny: agent.Deny})
}

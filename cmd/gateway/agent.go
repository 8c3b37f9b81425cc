package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/text/nearest"
)

func agentCommand(a *app) *cobra.Command {
	return group(&cobra.Command{
		Use:   "agent",
		Short: "Add, change, list, suspend and resume agents",
		Example: `  gateway agent list
  gateway agent suspend drafter`,
	}, agentAddCommand(a), agentSetCommand(a), agentProvisionCommand(a), agentListCommand(a), agentSuspendCommand(a), agentResumeCommand(a))
}

// agentRow is a line of agent list.
type agentRow struct {
	Agent      string `json:"agent"`
	Site       string `json:"site"`
	User       string `json:"user,omitzero"`
	AuthSource string `json:"auth_source"`
	Autonomous bool   `json:"autonomous"`
	Mode       string `json:"mode"`
	// UserKind is an operator.UserKind.
	UserKind string   `json:"user_kind"`
	Surplus  []string `json:"surplus,omitzero"`
	Role     string   `json:"role,omitzero"`
	// Ceiling is what needs no approval, or "*" for all that the user has and Deny leaves.
	Ceiling      []string `json:"ceiling"`
	WithApproval []string `json:"with_approval"`
	Deny         []string `json:"deny"`

	Suspended       bool      `json:"suspended"`
	SuspendedAt     time.Time `json:"suspended_at,omitzero"`
	SuspendedBy     string    `json:"suspended_by,omitzero"`
	SuspendedReason string    `json:"suspended_reason,omitzero"`

	// shownCeiling names a role in place of all that it holds.
	shownCeiling []string
}

func agentListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the agents, their ceilings and suspensions",
		Long: `List the agents and their ceilings, and say which of them borrow a WordPress user.
For that it asks the sites, as far as their passwords are at hand. A capability also
has to be one that the agent's user has, which "gateway explain" shows.`,
		Example: `  gateway agent list
  gateway agent list --json`,
		Args: takes(),
	}
	asJSON := jsonFlag(cmd)
	offline := cmd.Flags().Bool("offline", false, "ask no site")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.LoadWithoutCredentials(a.configPath)
		if err != nil {
			return err
		}
		suspensions, err := a.operator().ListSuspensions(cmd.Context(), actor())
		if err != nil && !operator.IsNoState(err) {
			return err
		}
		standings := map[string]operator.Standing{}
		for name, agent := range cfg.Agents {
			standings[name] = operator.StandingOf(agent, nil)
		}
		if !*offline {
			if standings, err = a.operator().AskStandings(cmd.Context(), actor(), cfg); err != nil {
				return err
			}
		}
		var rows []agentRow
		for _, name := range agentNames(cfg) {
			row := newAgentRow(cfg.Agents[name], standings[name])
			if s, ok := suspensions[name]; ok {
				row.Suspended, row.SuspendedAt, row.SuspendedBy, row.SuspendedReason = true, s.At.UTC(), s.By, s.Reason
			}
			rows = append(rows, row)
		}
		err = printListing(cmd.OutOrStdout(), *asJSON, rows, agentRow.cells,
			"AGENT", "SITE", "USER", "AUTH SOURCE", "MODE", "CEILING", "WITH APPROVAL", "DENY", "STATUS")
		if err == nil && !*asJSON {
			a.printBorrowers(cmd, agentNames(cfg), standings)
		}
		return err
	}
	return cmd
}

// printBorrowers follows the table with the agents that lack a user of their own, or may.
func (a *app) printBorrowers(cmd *cobra.Command, names []string, standings map[string]operator.Standing) {
	var lines, unknown []string
	anyBorrows := false
	for _, name := range names {
		switch s := standings[name]; s.Kind {
		case operator.Unknown:
			unknown = append(unknown, s.Why)
		case operator.Borrowed, operator.Mismatched:
			anyBorrows = anyBorrows || s.Kind == operator.Borrowed
			lines = append(lines, "", strings.TrimSpace(s.Why+" "+s.Remedy), "  To give it a user of its own: "+a.provisionLine(cmd, name))
		}
	}
	if anyBorrows {
		lines = append(lines, "", operator.BorrowingCost)
	}
	for _, line := range lines {
		printf(cmd, "%s", line)
	}
	for _, why := range unknown {
		notef(cmd, "%s", why)
	}
	if unknown != nil {
		notef(cmd, `%s "gateway agent provision" gives an agent a user of its own.`, operator.BorrowingCost)
	}
}

func newAgentRow(agent *config.Agent, standing operator.Standing) agentRow {
	row := agentRow{
		Agent: agent.Name, Site: agent.Site, User: agent.User, AuthSource: string(agent.AuthSource),
		Autonomous: agent.Autonomous(), Mode: string(agent.Mode), Deny: agent.Deny,
		UserKind: string(standing.Kind), Surplus: standing.Surplus, Role: agent.Role,
		Ceiling: standing.Alone, WithApproval: standing.WithApproval, shownCeiling: standing.Alone,
	}
	if agent.Role != "" {
		granted := slices.DeleteFunc(slices.Clone(standing.Alone), func(capability string) bool { return !slices.Contains(agent.Grant, capability) })
		row.shownCeiling = append([]string{"role " + agent.Role}, granted...)
	}
	return row
}

func (r agentRow) cells() []string {
	return []string{
		r.Agent, r.Site, r.User, r.AuthSource, r.Mode,
		strings.Join(r.shownCeiling, ","), strings.Join(r.WithApproval, ","), strings.Join(r.Deny, ","), r.status(),
	}
}

func (r agentRow) status() string {
	if !r.Suspended {
		return "active"
	}
	status := "suspended by " + r.SuspendedBy + " at " + timestamp(r.SuspendedAt)
	if r.SuspendedReason != "" {
		status += ": " + r.SuspendedReason
	}
	return status
}

func agentSuspendCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suspend AGENT",
		Short: "Refuse all of an agent's calls until it is resumed",
		Long: `Refuse all of an agent's calls until it is resumed. A running gateway obeys within
a second. Only the state section of the configuration has to be valid.`,
		Example: `  gateway agent suspend drafter
  gateway agent suspend drafter --reason "posting in a loop"`,
		Args:              takes("AGENT"),
		ValidArgsFunction: a.completeAgent,
	}
	reason := cmd.Flags().String("reason", "", "a `TEXT` for the audit log and agent list")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		agent := args[0]
		if loaded, unknown := a.lookForAgent(agent); unknown != nil {
			return unknown
		} else if !loaded {
			notef(cmd, `warning: the name %q cannot be checked, because the configuration has errors; "gateway check" shows them`, agent)
		}
		changed, err := a.operator().Suspend(cmd.Context(), actor(), agent, *reason)
		switch {
		case changed:
			printf(cmd, `Suspended %s. "gateway agent resume %s" lifts that.`, agent, shellWord(agent))
			return err
		case err != nil:
			return fmt.Errorf("%s was not suspended: %w", agent, err)
		}
		printf(cmd, "%s was suspended already.", agent)
		return nil
	}
	return cmd
}

func agentResumeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "resume AGENT",
		Short: "Lift an agent's suspension",
		Long: `Lift an agent's suspension. Its budgets stay as they are, so an agent that is
still out of one is suspended again by its next write.`,
		Example:           "  gateway agent resume drafter",
		Args:              takes("AGENT"),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			agent := args[0]
			changed, err := a.operator().Resume(cmd.Context(), actor(), agent)
			if changed {
				printf(cmd, "Resumed %s.", agent)
				a.warnOfSpentBudgets(cmd, agent)
			}
			if changed || err != nil {
				return err
			}
			loaded, unknown := a.lookForAgent(agent)
			if !loaded {
				suspended, err := a.operator().ListSuspensions(cmd.Context(), actor())
				return errors.Join(err, fmt.Errorf("%q is not among the suspended agents; %s", agent, nearest.Remedy(agent, slices.Sorted(maps.Keys(suspended)))))
			}
			if unknown == nil {
				printf(cmd, "%s was not suspended.", agent)
			}
			return unknown
		},
	}
}

// warnOfSpentBudgets says nothing if it cannot tell, since a faulty configuration does not stop a resumption.
func (a *app) warnOfSpentBudgets(cmd *cobra.Command, name string) {
	cfg, err := config.LoadWithoutCredentials(a.configPath)
	if err != nil || cfg.Agents[name] == nil {
		return
	}
	standings, _ := a.operator().BudgetsOf(cmd.Context(), actor(), cfg.Agents[name], time.Now())
	for _, s := range standings {
		if s.Remaining <= 0 {
			notef(cmd, "warning: %s", s.WhenSpent())
		}
	}
}

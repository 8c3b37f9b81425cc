package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/text/nearest"
)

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
		changed, err := a.operator().Suspend(cmd.Context(), operatorName(), agent, *reason)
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
			changed, err := a.operator().Resume(cmd.Context(), operatorName(), agent)
			if changed {
				printf(cmd, "Resumed %s.", agent)
			}
			if changed || err != nil {
				return err
			}
			loaded, unknown := a.lookForAgent(agent)
			if !loaded {
				suspended, err := a.operator().ListSuspensions(cmd.Context(), operatorName())
				return errors.Join(err, fmt.Errorf("%q is not among the suspended agents; %s", agent, nearest.Remedy(agent, slices.Sorted(maps.Keys(suspended)))))
			}
			if unknown == nil {
				printf(cmd, "%s was not suspended.", agent)
			}
			return unknown
		},
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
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
		suspension := store.Suspension{Agent: agent, By: operatorName(), Reason: *reason, At: time.Now()}
		var changed bool
		err := a.stopWithStore(cmd.Context(), func(db *store.Store) (err error) {
			changed, err = db.Suspend(cmd.Context(), suspension)
			return err
		})
		switch {
		case changed:
			printf(cmd, `Suspended %s. "gateway agent resume %s" lifts that.`, agent, shellWord(agent))
			return errors.Join(err, a.recordStop(cmd.Context(), "suspension", control.SuspensionRecord(suspension)), a.tellOfSuspension(cmd.Context(), suspension))
		case err != nil:
			return fmt.Errorf("%s was not suspended: %w", agent, err)
		}
		printf(cmd, "%s was suspended already.", agent)
		return nil
	}
	return cmd
}

func (a *app) tellOfSuspension(ctx context.Context, suspension store.Suspension) error {
	err := a.stopWithState(ctx, func(s *state.State) error {
		outbox := events.NewOutbox(s, events.Options{})
		outbox.Emit(control.SuspensionEvent(suspension))
		return outbox.Close()
	})
	if err != nil {
		return fmt.Errorf("the suspension is in force, but no webhook will hear of it: %w", err)
	}
	return nil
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
			return a.withOperator(cmd.Context(), func(o *operator.Operator) error {
				changed, err := o.Resume(cmd.Context(), operatorName(), agent)
				if changed {
					printf(cmd, "Resumed %s.", agent)
				}
				if changed || err != nil {
					return err
				}
				loaded, unknown := a.lookForAgent(agent)
				if !loaded {
					suspended, err := o.State.Store.Suspensions(cmd.Context())
					return errors.Join(err, fmt.Errorf("%q is not among the suspended agents; %s", agent, nearest.Remedy(agent, slices.Sorted(maps.Keys(suspended)))))
				}
				if unknown == nil {
					printf(cmd, "%s was not suspended.", agent)
				}
				return unknown
			})
		},
	}
}

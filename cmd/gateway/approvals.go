package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
)

func approvalsCommand(a *app) *cobra.Command {
	return group(&cobra.Command{
		Use:   "approvals",
		Short: "Read, accept and reject the calls that wait for a person",
		Example: `  gateway approvals list
  gateway approvals show apr_mfrggzdfmztwq2lk`,
	}, approvalsListCommand(a), approvalsShowCommand(a), approvalsAcceptCommand(a), approvalsRejectCommand(a))
}

// mostApprovals bounds approvals list --all.
const mostApprovals = 1000

func approvalsListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the pending approvals, oldest first",
		Example: `  gateway approvals list
  gateway approvals list --all --json`,
		Args: takes(),
	}
	all := cmd.Flags().Bool("all", false, fmt.Sprintf("list the newest %d, whatever became of them", mostApprovals))
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var rows []*approval.Approval
		var err error
		if *all {
			rows, err = a.operator().RecentApprovals(cmd.Context(), operatorName(), mostApprovals+1)
		} else {
			rows, err = a.operator().PendingApprovals(cmd.Context(), operatorName())
		}
		if err != nil {
			return nothingToList(cmd, err)
		}
		if *all && len(rows) > mostApprovals {
			rows = rows[:mostApprovals]
			notef(cmd, `These are the newest %d; "gateway audit list --decision hold" has the others.`, mostApprovals)
		}
		return printListing(cmd.OutOrStdout(), *asJSON, rows, approvalCells, "ID", "AGENT", "STATUS", "ASKED", "EXPIRES", "CALL")
	}
	return cmd
}

func approvalCells(a *approval.Approval) []string {
	return []string{a.ID, a.Agent, approvalStatus(a), timestamp(a.CreatedAt), timestamp(a.ExpiresAt), a.Summary}
}

func approvalStatus(a *approval.Approval) string {
	if a.Running {
		return "running"
	}
	return string(a.Status)
}

func approvalsAcceptCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "accept ID",
		Short: "Run a held call, and print the outcome",
		Long: `Judge a held call again, run it, and print the outcome. It runs at most once,
however many accept it. The exit status is 0 only if this command ran it and all
of it succeeded.`,
		Example: "  gateway approvals accept apr_mfrggzdfmztwq2lk",
		Args:    takes("ID"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withGateway(cmd, func(ctx context.Context, o *operator.Operator) error {
				decided, err := o.Accept(ctx, operatorName(), args[0])
				if err != nil {
					return approvalError(decided, err)
				}
				outcome, err := o.Approvals.Outcome(context.WithoutCancel(ctx), decided.ID)
				printf(cmd, "%s is %s: %s", decided.ID, decided.Status, decided.Summary)
				printOutcome(cmd, decided, outcome)
				if err == nil && decided.Status != approval.Accepted {
					return errReported
				}
				return err
			})
		},
	}
}

func approvalsRejectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reject ID",
		Short: "Close a held call without running it",
		Example: `  gateway approvals reject apr_mfrggzdfmztwq2lk
  gateway approvals reject apr_mfrggzdfmztwq2lk --reason "Cite the source first."`,
		Args: takes("ID"),
	}
	reason := cmd.Flags().String("reason", "", "a `TEXT` that the agent is shown")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		decided, err := a.operator().Reject(cmd.Context(), operatorName(), args[0], *reason)
		if decided != nil && decided.Status == approval.Rejected && !errors.Is(err, approval.ErrDecided) {
			printf(cmd, "%s is rejected: %s", decided.ID, decided.Summary)
		}
		return approvalError(decided, err)
	}
	return cmd
}

// approvalError adds what the operator can do about an error, or what came first.
func approvalError(a *approval.Approval, err error) error {
	switch {
	case errors.Is(err, approval.ErrNotFound):
		return fmt.Errorf(`%w; "gateway approvals list --all" shows the ids, which start with apr_`, approval.ErrNotFound)
	case a == nil || !errors.Is(err, approval.ErrDecided):
		return err
	case a.DecidedBy == "":
		return fmt.Errorf("%s is %s, so nothing was done", a.ID, approvalStatus(a))
	}
	return fmt.Errorf("%s is %s, so nothing was done; %s decided it at %s", a.ID, approvalStatus(a), a.DecidedBy, timestamp(a.DecidedAt))
}

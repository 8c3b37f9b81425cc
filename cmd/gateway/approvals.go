package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
			rows, err = a.operator().RecentApprovals(cmd.Context(), actor(), mostApprovals+1)
		} else {
			rows, err = a.operator().PendingApprovals(cmd.Context(), actor())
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
	cmd := &cobra.Command{
		Use:   "accept ID...",
		Short: "Run held calls, and print the outcome",
		Long: `Judge each held call again, run it, and print the outcome. It runs at most once,
however many accept it. The exit status is 0 only if this command ran every one,
and all that was not left out succeeded.`,
		Example: `  gateway approvals accept apr_mfrggzdfmztwq2lk
  gateway approvals accept apr_mfrggzdfmztwq2lk --leave-out 2,5`,
		Args: takesIDs,
	}
	leaveOut := cmd.Flags().IntSlice("leave-out", nil, "reject the changes with these `NUMBERS`, as show gives them, and run the rest")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(*leaveOut) > 0 && len(args) > 1 {
			return usagef("--leave-out takes one ID, since each approval numbers its own changes")
		}
		return a.withGateway(cmd, func(ctx context.Context, o *operator.Operator) error {
			return decideEach(ctx, cmd, args, func(id string) error { return accept(ctx, cmd, o, id, *leaveOut) })
		})
	}
	return cmd
}

func accept(ctx context.Context, cmd *cobra.Command, o *operator.Operator, id string, leaveOut []int) error {
	decided, err := o.Accept(ctx, actor(), id, leaveOut...)
	// Some members of a set may have run although it stays pending.
	if err != nil && (!errors.Is(err, approval.ErrPostponed) || decided == nil || !decided.IsSet()) {
		return approvalError(decided, err)
	}
	shown, showErr := o.ShowApproval(context.WithoutCancel(ctx), actor(), id)
	printf(cmd, "%s is %s: %s", decided.ID, decided.Status, decided.Summary)
	if showErr != nil {
		return errors.Join(err, showErr)
	}
	printOutcome(cmd, shown)
	if err == nil && decided.Status != approval.Accepted && !approval.RanAsChosen(decided.Status, shown.Results) {
		return errReported
	}
	return err
}

func approvalsRejectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reject ID...",
		Short: "Close held calls without running them",
		Example: `  gateway approvals reject apr_mfrggzdfmztwq2lk
  gateway approvals reject apr_mfrggzdfmztwq2lk --reason "Cite the source first."`,
		Args: takesIDs,
	}
	reason := cmd.Flags().String("reason", "", "a `TEXT` that the agent is shown")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return decideEach(cmd.Context(), cmd, args, func(id string) error {
			decided, err := a.operator().Reject(cmd.Context(), actor(), id, *reason)
			if decided != nil && decided.Status != approval.Pending && !errors.Is(err, approval.ErrDecided) {
				printf(cmd, "%s is %s: %s", decided.ID, decided.Status, decided.Summary)
			}
			return approvalError(decided, err)
		})
	}
	return cmd
}

func takesIDs(cmd *cobra.Command, args []string) error {
	return takes("ID")(cmd, args[:min(len(args), 1)])
}

// decideEach goes on after an approval that fails, and then fails itself. It names a failure by its place, since a mistyped id may be a token.
func decideEach(ctx context.Context, cmd *cobra.Command, ids []string, decide func(id string) error) error {
	if len(ids) == 1 {
		return decide(ids[0])
	}
	failures := 0
	for i, id := range ids {
		if ctx.Err() != nil {
			return fmt.Errorf("stopped with %d of the %d approvals not tried", len(ids)-i, len(ids))
		}
		if slices.Contains(ids[:i], id) {
			continue
		}
		err := decide(id)
		if err != nil {
			failures++
		}
		if err != nil && !errors.Is(err, errReported) {
			notef(cmd, "ID %d of %d: %v", i+1, len(ids), err)
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d of the %d approvals did not end as asked", failures, len(ids))
	}
	return nil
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

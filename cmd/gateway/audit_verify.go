package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/text"
)

func auditVerifyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check that no record was changed, added or removed",
		Long: `Check every chain of the audit log against its key and its stored head, and name
the first fault of each broken one. With replicas, run it on each.`,
		Example: "  gateway audit verify",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			summary, others, err := a.operator().VerifyAudit(cmd.Context(), operatorName())
			if err != nil {
				return err
			}
			noteUnchecked(cmd, summary, others)
			printf(cmd, "Intact: %s in %s.", text.Count(summary.Records, "record"), text.Count(summary.Chains, "chain"))
			if !summary.Expired.IsZero() {
				printf(cmd, "Retention has removed records up to %s.", timestamp(summary.Expired))
			}
			return nil
		},
	}
}

func noteUnchecked(cmd *cobra.Command, summary audit.Summary, others []audit.Head) {
	for _, file := range summary.Torn {
		notef(cmd, "warning: %s is empty or ends in an unfinished line, as a crash or a writer at work leaves it", file)
	}
	if n := len(summary.Headless); n > 0 {
		notef(cmd, "warning: the store has no head for %s, so a cut tail would not show there; the newest is %s", text.Count(n, "chain"), summary.Headless[n-1])
	}
	chains := map[string]int{}
	for _, h := range others {
		chains[h.Directory]++
	}
	for _, directory := range slices.Sorted(maps.Keys(chains)) {
		notef(cmd, "not checked: %s of the replica %q; run this command there", text.Count(chains[directory], "chain"), directory)
	}
}

func auditForgetCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "forget CHAIN",
		Short: "Accept that a chain, or its tail, is gone",
		Long: `Remove a chain's stored head, so that "gateway audit verify" stops reporting a
loss that you have looked into, or a chain that you have archived. The audit log
records that you did.`,
		Example: "  gateway audit forget 20261225T090000Z-PSWZGUSNSHBN",
		Args:    takes("CHAIN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			what, err := a.operator().ForgetChain(cmd.Context(), operatorName(), args[0])
			if err != nil {
				return err
			}
			printf(cmd, "Forgot %s.", what)
			return nil
		},
	}
}

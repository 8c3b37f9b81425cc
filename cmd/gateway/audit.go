package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/text/nearest"
)

func auditCommand(a *app) *cobra.Command {
	return group(&cobra.Command{
		Use:   "audit",
		Short: "Read and verify the audit log",
		Example: `  gateway audit list --since 1h
  gateway audit verify`,
	}, auditListCommand(a), auditVerifyCommand(a), auditForgetCommand(a))
}

func auditListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Print every matching record, oldest first",
		Example: `  gateway audit list --agent drafter --since 1h --decision deny
  gateway audit list --follow --json`,
		Args: takes(),
	}
	agent := cmd.Flags().String("agent", "", "only records of this `AGENT`")
	since := cmd.Flags().String("since", "", "only records from this `TIME` on, or of the last 1h or 7d")
	decision := cmd.Flags().String("decision", "", "only records with this `DECISION`: allow, deny or hold")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing new records, until Ctrl-C")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		filter, err := auditFilter(*agent, *since, *decision)
		if err != nil {
			return err
		}
		dir, err := a.operator().AuditDir(cmd.Context(), actor())
		if err != nil && *follow {
			return err
		} else if err != nil {
			return nothingToList(cmd, err)
		}
		a.noteUnknownAgent(cmd, *agent)
		if !*follow {
			return printRecords(cmd, audit.List(cmd.Context(), dir, filter), *asJSON)
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return printRecords(cmd, audit.Follow(ctx, dir, filter), *asJSON)
	}
	return cmd
}

func auditFilter(agent, since, decision string) (audit.Filter, error) {
	filter := audit.Filter{Agent: agent, Decision: audit.Decision(decision)}
	if decisions := []string{string(audit.Allow), string(audit.Deny), string(audit.Hold)}; decision != "" && !slices.Contains(decisions, decision) {
		return filter, usagef("--decision: unknown decision %q; %s", decision, nearest.Remedy(decision, decisions))
	}
	var err error
	filter.Since, err = startOfWindow(since)
	return filter, err
}

// printRecords goes on past an unreadable line, and fails at the end.
func printRecords(cmd *cobra.Command, entries iter.Seq2[audit.Entry, error], asJSON bool) (unreadable error) {
	out := cmd.OutOrStdout()
	if !asJSON {
		if err := printColumns(out, "TIME", "AGENT", "DECISION", "OUTCOME", "STATUS", "CALL"); err != nil {
			return err
		}
	}
	for entry, err := range entries {
		switch {
		case err != nil:
			notef(cmd, "%v", err)
			unreadable = errors.New(`some records could not be read; run "gateway audit verify"`)
			continue
		case asJSON:
			_, err = fmt.Fprintln(out, text.PrintableJSON(entry.Line))
		default:
			err = printRecord(out, &entry.Record)
		}
		if err != nil {
			return err
		}
	}
	return unreadable
}

// printColumns has fixed widths, so that a row need not wait for those after it.
func printColumns(w io.Writer, when, agent, decision, outcome, status, call string) error {
	_, err := fmt.Fprintf(w, "%-20s  %-12s  %-8s  %-24s  %-6s  %s\n", cell(when), cell(agent), cell(decision), cell(outcome), cell(status), cell(call))
	return err
}

func printRecord(w io.Writer, r *audit.Record) error {
	var agent, status string
	if r.Principal != nil {
		agent = r.Principal.AgentID
	}
	if r.Status != 0 {
		status = strconv.Itoa(r.Status)
	}
	outcome := cmp.Or(r.Reason, string(r.Phase))
	if r.Observed {
		outcome = "observed:" + r.Reason
	}
	return printColumns(w, timestamp(r.Time), agent, string(r.Decision), outcome, status, describeCall(r))
}

func describeCall(r *audit.Record) string {
	if r.Count > 0 && r.Principal != nil {
		return text.Count(r.Count, "more call") + ", only counted"
	} else if r.Count > 0 {
		return text.Count(r.Count, "more call") + " without a valid token"
	}
	words := []string{r.Action, r.Method, cmp.Or(r.AbilityName, r.Route)}
	if r.Operator != "" {
		words = append(words, r.TokenID, "by "+r.Operator)
	}
	if r.OperatorUserID != 0 {
		words = append(words, fmt.Sprintf("(WordPress user %d)", r.OperatorUserID))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func auditVerifyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check that no record was changed, added or removed",
		Long: `Check every chain of the audit log against its key and its stored head, and name
the first fault of each broken one. With replicas, run it on each.`,
		Example: "  gateway audit verify",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			summary, others, err := a.operator().VerifyAudit(cmd.Context(), actor())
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
			what, err := a.operator().ForgetChain(cmd.Context(), actor(), args[0])
			if err != nil {
				return err
			}
			printf(cmd, "Forgot %s.", what)
			return nil
		},
	}
}

package main

import (
	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/control/undo"
)

func changesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "changes",
		Short: "List what agents changed, newest first, and what can be undone",
		Example: `  gateway changes
  gateway changes --agent drafter --since 1h --limit 0 --json`,
		Args: takes(),
	}
	agent := cmd.Flags().String("agent", "", "only changes by this `AGENT`")
	since := cmd.Flags().String("since", "", "only changes of the last `DURATION`, such as 1h or 7d")
	limit := cmd.Flags().Int("limit", 500, "list at most `N` changes, or all for 0")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		start, err := startOfWindow(*since)
		if err != nil {
			return err
		} else if *limit < 0 {
			return usagef("--limit: give a number of changes, or 0 for all")
		}
		changes, more, err := a.operator().ListChanges(cmd.Context(), operatorName(), undo.Filter{Agent: *agent, Since: start}, *limit)
		if err != nil {
			return nothingToList(cmd, err)
		}
		a.noteUnknownAgent(cmd, *agent)
		rows := make([]changeRow, len(changes))
		for i, c := range changes {
			rows[i] = changeRow{c, c.Undoable()}
		}
		err = printListing(cmd.OutOrStdout(), *asJSON, rows, changeRow.cells, "ID", "TIME", "AGENT", "UNDO", "CHANGE")
		if more {
			notef(cmd, "These are the newest %d. For more, raise --limit; --limit 0 lists all.", *limit)
		}
		return err
	}
	return cmd
}

// changeRow is a line of changes.
type changeRow struct {
	*undo.Change
	CanUndo bool `json:"undoable"`
}

func (r changeRow) cells() []string {
	state, what := "possible", r.Summary
	if r.Outcome == audit.Unknown {
		what += " Its outcome is unknown."
	}
	switch {
	case !r.UndoneAt.IsZero():
		state = "done"
	case r.CannotUndo != "":
		state, what = "impossible", what+" "+r.CannotUndo
	}
	return []string{r.ID, timestamp(r.Time), r.Agent, state, what}
}

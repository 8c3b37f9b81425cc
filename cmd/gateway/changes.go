package main

import (
	"html"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/text"
)

func changesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "changes",
		Short: "List what agents changed, who approved it, and what can be undone",
		Example: `  gateway changes
  gateway changes --agent drafter --since 1h --limit 0 --json
  gateway changes --site blog --since 2030-01-01 --until 2030-01-31 --csv > january.csv`,
		Args: takes(),
	}
	var filter undo.Filter
	cmd.Flags().StringVar(&filter.Agent, "agent", "", "only changes by this `AGENT`")
	cmd.Flags().StringVar(&filter.Site, "site", "", "only changes on this `SITE`")
	span := spanFlags(cmd)
	limit := cmd.Flags().Int("limit", 500, "list at most `N` changes, or all for 0, which --csv does by default")
	asJSON := jsonFlag(cmd)
	asCSV := cmd.Flags().Bool("csv", false, "print a table for a spreadsheet")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		filter.Since, filter.Until, err = span.read(time.Now())
		switch {
		case err != nil:
			return err
		case *limit < 0:
			return usagef("--limit: give a number of changes, or 0 for all")
		case *asCSV && *asJSON:
			return usagef("give --csv or --json, not both")
		case *asCSV && !cmd.Flags().Changed("limit"):
			*limit = 0
		}
		changes, more, err := a.operator().ListChanges(cmd.Context(), actor(), filter, *limit)
		if err != nil {
			return nothingToList(cmd, err)
		}
		a.noteUnknownAgent(cmd, filter.Agent)
		a.noteUnknownSite(cmd, filter.Site)
		a.noteForgotten(cmd, filter.Since)
		if more {
			defer notef(cmd, "These are the newest %d. For more, raise --limit; --limit 0 lists all.", *limit)
		}
		rows := make([]changeRow, len(changes))
		for i, c := range changes {
			rows[i] = changeRow{c, c.Undoable()}
		}
		if *asCSV {
			return printCSV(cmd.OutOrStdout(), report(rows))
		}
		return printListing(cmd.OutOrStdout(), *asJSON, rows, changeRow.cells, "ID", "TIME", "SITE", "AGENT", "APPROVED BY", "UNDO", "CHANGE", "LINK")
	}
	return cmd
}

// noteForgotten keeps a report from passing for whole when its span starts before the oldest change that is kept.
func (a *app) noteForgotten(cmd *cobra.Command, since time.Time) {
	cfg, err := config.LoadWithoutCredentials(a.configPath)
	if err == nil && !since.IsZero() && time.Since(since) > cfg.Undo.Keep+time.Minute {
		notef(cmd, `warning: changes are kept for %s (undo.keep), so older ones are missing; "gateway audit list" may still have them`, text.Duration(cfg.Undo.Keep))
	}
}

// changeRow is a line of changes.
type changeRow struct {
	*undo.Change
	CanUndo bool `json:"undoable"`
}

func (r changeRow) undoState() string {
	switch {
	case !r.UndoneAt.IsZero():
		return "done"
	case r.CannotUndo != "":
		return "impossible"
	}
	return "possible"
}

func (r changeRow) cells() []string {
	what := r.Summary
	if r.Outcome == audit.Unknown {
		what += " Its outcome is unknown."
	}
	if r.undoState() == "impossible" {
		what += " " + r.CannotUndo
	}
	return []string{r.ID, timestamp(r.Time), r.Site, r.Agent, r.ApprovedBy, r.undoState(), what, r.Link}
}

// report is the table of --csv. WordPress stores a title as HTML, and a spreadsheet shows text.
func report(rows []changeRow) [][]string {
	table := [][]string{{"id", "time", "site", "agent", "change", "title", "link", "approved_by", "outcome", "undo", "undone_by"}}
	for _, r := range rows {
		table = append(table, []string{
			r.ID, timestamp(r.Time), r.Site, r.Agent, html.UnescapeString(r.Summary), html.UnescapeString(r.Title), r.Link,
			r.ApprovedBy, string(r.Outcome), r.undoState(), r.UndoneBy,
		})
	}
	return table
}

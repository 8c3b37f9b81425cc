package main

import (
	"github.com/spf13/cobra"
)

func stateCommand(a *app) *cobra.Command {
	return group(&cobra.Command{
		Use:     "state",
		Short:   "Move the state to PostgreSQL",
		Example: "  gateway state move",
	}, &cobra.Command{
		Use:   "move",
		Short: "Move the SQLite database in state.dir to state.postgres",
		Long: `Move the SQLite database in state.dir to the empty database that state.postgres
names, all or nothing. Stop the gateway first. Set state.secret to the text of the
file "secret" in state.dir, unless it is set already: every replica needs it.`,
		Example: "  gateway state move",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			move, err := a.operator().MoveToPostgres(cmd.Context(), operatorName())
			if move == nil {
				return err
			}
			printf(cmd, "Moved %d rows to PostgreSQL. The old database is kept as %s, and is no longer used.", move.Rows, move.OldFile)
			notef(cmd, "Give every replica the same state.postgres and state.secret. The audit log stays in %s.", move.Dir)
			return err
		},
	})
}

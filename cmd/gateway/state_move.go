package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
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
			settings, err := config.LoadState(a.configPath)
			if err != nil {
				return err
			}
			rows, err := state.MoveToPostgres(cmd.Context(), settings)
			if err != nil {
				return err
			}
			printf(cmd, "Moved %d rows to PostgreSQL. The old database is kept as %s, and is no longer used.", rows, store.FileName+store.MovedSuffix)
			notef(cmd, "Give every replica the same state.postgres and state.secret. The audit log stays in %s.", settings.Dir)
			record := audit.Record{Action: "state.move", Detail: fmt.Sprintf("Rows moved to PostgreSQL: %d.", rows)}
			if err := openAndRecord(cmd.Context(), settings, record); err != nil {
				return fmt.Errorf("the state has been moved, but the audit record could not be written: %w", err)
			}
			return nil
		},
	})
}

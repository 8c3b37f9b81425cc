package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
)

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup DIR",
		Short: "Copy the state to a new directory, even while serving",
		Long: `Copy the SQLite database as it is at one instant, the audit log, the self-signed
certificate and, unless state.secret is set, the secret. DIR must not exist yet.
With state.postgres, use pg_dump instead.`,
		Example: "  gateway backup /var/backups/gateway-$(date +%F)",
		Args:    takes("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := config.LoadState(a.configPath)
			if err != nil {
				return err
			}
			if settings.InPostgres() {
				return errors.New(`the state is in PostgreSQL: back it up with "pg_dump --format=custom", and then copy each replica's state.dir`)
			}
			if err := state.Find(cmd.Context(), settings); err != nil {
				return err
			}
			older, err := state.Backup(cmd.Context(), settings, args[0])
			if err != nil {
				return err
			}
			printf(cmd, "Backed up to %s.", args[0])
			if settings.Secret.Reveal() == "" {
				notef(cmd, "It holds the gateway's secret, so guard it as you do state.dir.")
			} else {
				notef(cmd, "It does not hold state.secret, and cannot be restored without it.")
			}
			if older {
				notef(cmd, "The database has an older release's schema, so it is left as it is, and this backup has no audit record.")
				return nil
			}
			record := audit.Record{Action: "state.backup", Detail: args[0]}
			if err := openAndRecord(cmd.Context(), settings, record); err != nil {
				return fmt.Errorf("the backup is complete, but its audit record could not be written: %w", err)
			}
			return nil
		},
	}
}

package main

import (
	"github.com/spf13/cobra"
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
			backup, err := a.operator().BackUp(cmd.Context(), operatorName(), args[0])
			if backup == nil {
				return err
			}
			printf(cmd, "Backed up to %s.", args[0])
			if backup.HasSecret {
				notef(cmd, "It holds the gateway's secret, so guard it as you do state.dir.")
			} else {
				notef(cmd, "It does not hold state.secret, and cannot be restored without it.")
			}
			if backup.OlderSchema {
				notef(cmd, "The database has an older release's schema, so it is left as it is, and this backup has no audit record.")
			}
			return err
		},
	}
}

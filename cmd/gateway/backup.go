package main

import (
	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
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
			backup, err := a.operator().BackUp(cmd.Context(), actor(), args[0])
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

func restoreCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore {DIR | --in-place}",
		Short: "Bring back a backup, and make it safe to serve",
		Long: `Put a backup into a state.dir that has no database. Stop the gateway first.

A backup knows nothing of later revocations, suspensions, spending or approvals.
So this revokes every token, suspends every agent, voids every pending approval
and ends every console session. --in-place does only that, for a database that
you have brought back yourself, as with pg_restore.`,
		Example: `  gateway restore /var/backups/gateway-2026-12-01
  gateway restore --in-place --keep-tokens`,
	}
	inPlace := cmd.Flags().Bool("in-place", false, "copy nothing: the database has been brought back already")
	keepTokens := cmd.Flags().Bool("keep-tokens", false, "revoke no token; those revoked since the backup work again")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 || *inPlace == (len(args) == 1) {
			return usagef("give the backup's DIR, or --in-place")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := config.LoadWithoutCredentials(a.configPath)
		if err != nil {
			return err
		}
		var restored operator.Restored
		if *inPlace {
			restored, err = a.operator().MakeSafe(cmd.Context(), actor(), cfg, *keepTokens)
		} else {
			restored, err = a.operator().Restore(cmd.Context(), actor(), args[0], cfg, *keepTokens)
		}
		if err != nil {
			return err
		}
		printf(cmd, "Restored. %s", restored)
		if *keepTokens {
			notef(cmd, `warning: tokens that were revoked after the backup work again; "gateway audit list" shows each token.revoke`)
		}
		notef(cmd, `Budgets have forgotten what was spent since. "gateway agent resume AGENT" lets an agent work again.`)
		return nil
	}
	return cmd
}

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
			move, err := a.operator().MoveToPostgres(cmd.Context(), actor())
			if move == nil {
				return err
			}
			printf(cmd, "Moved %d rows to PostgreSQL. The old database is kept as %s, and is no longer used.", move.Rows, move.OldFile)
			notef(cmd, "Give every replica the same state.postgres and state.secret. The audit log stays in %s.", move.Dir)
			return err
		},
	})
}

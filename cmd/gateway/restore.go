package main

import (
	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
)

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
			restored, err = a.operator().MakeSafe(cmd.Context(), operatorName(), cfg, *keepTokens)
		} else {
			restored, err = a.operator().Restore(cmd.Context(), operatorName(), args[0], cfg, *keepTokens)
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

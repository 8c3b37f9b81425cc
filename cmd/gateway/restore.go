package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/issuer"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/text"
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
		ctx := cmd.Context()
		cfg, err := config.LoadWithoutCredentials(a.configPath)
		if err != nil {
			return err
		}
		r := &restoration{agents: slices.Sorted(maps.Keys(cfg.Agents)), outsideAgents: issuer.Agents(cfg.Issuers), keepTokens: *keepTokens}
		makeSafe := func(desk *operator.Desk) error { return r.makeSafe(ctx, desk) }
		switch {
		case *inPlace:
			err = a.atDesk(ctx, makeSafe)
		case cfg.State.InPostgres():
			err = errors.New(`the state is in PostgreSQL: bring it back with pg_restore, and then run "gateway restore --in-place"`)
		default:
			err = state.Restore(ctx, cfg.State, args[0], func(s *state.State) error { return withDesk(s, makeSafe) })
		}
		if err != nil {
			return err
		}
		printf(cmd, "Restored. %s", r)
		if *keepTokens {
			notef(cmd, `warning: tokens that were revoked after the backup work again; "gateway audit list" shows each token.revoke`)
		}
		notef(cmd, `Budgets have forgotten what was spent since. "gateway agent resume AGENT" lets an agent work again.`)
		return nil
	}
	return cmd
}

// restoration takes back all that an old database permits and a newer one may have forbidden.
type restoration struct {
	agents, outsideAgents []string
	keepTokens            bool
	revoked, voided       int
}

func (r *restoration) String() string {
	return fmt.Sprintf("Revoked %s, suspended %s and voided %s.", text.Count(r.revoked, "token"), text.Count(len(r.agents), "agent"), text.Count(r.voided, "approval"))
}

func (r *restoration) makeSafe(ctx context.Context, desk *operator.Desk) error {
	for _, agent := range r.agents {
		if _, err := desk.Suspend(ctx, operatorName(), agent, "the state was restored from a backup"); err != nil {
			return err
		}
	}
	if !r.keepTokens {
		if err := r.revokeAll(ctx, desk); err != nil {
			return err
		}
	}
	pending, err := desk.Approvals.Pending(ctx)
	if err != nil {
		return err
	}
	for _, held := range pending {
		if err := desk.Void(ctx, held, "The gateway was restored from a backup, and this call may have run since. Look before you ask again."); err != nil {
			return err
		}
		r.voided++
	}
	if err := desk.State.Store.DeleteConsoleKeys(ctx); err != nil {
		return err
	}
	return desk.Record(operatorName(), "state.restore", "", r.String())
}

func (r *restoration) revokeAll(ctx context.Context, desk *operator.Desk) error {
	// An issuer may have been configured only after the backup.
	if err := desk.State.Store.AddOutsideAgents(ctx, r.outsideAgents); err != nil {
		return err
	}
	holders, _, err := tokenHolders(ctx, desk.State.Store)
	if err != nil {
		return err
	}
	var records []audit.Record
	for _, agent := range holders {
		tokens, err := desk.State.Store.RevokeAgentTokens(ctx, agent, time.Now())
		if err != nil {
			return err
		}
		for _, token := range tokens {
			records = append(records, operator.TokenRecord(revokeAction, token))
		}
	}
	r.revoked = len(records)
	return recordAction(desk.State, records...)
}

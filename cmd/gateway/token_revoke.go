package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/text/nearest"
)

func tokenRevokeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke {ID | --agent AGENT}",
		Short: "Revoke one token, or all of an agent's",
		Long: `Revoke one token, or all that an agent has. A running gateway obeys within a
second. Only the state section of the configuration has to be valid.

An outside issuer's token has an id that starts with ext_, which the audit log
shows. --agent also revokes the outside tokens that were issued until now.`,
		Example: `  gateway token revoke tok_mfrggzdfmztwq2lk
  gateway token revoke --agent drafter`,
	}
	agent := cmd.Flags().String("agent", "", "revoke every token of this `AGENT`")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if byAgent := *agent != ""; len(args) > 1 || byAgent == (len(args) == 1) {
			return usagef("give one token's ID, or --agent AGENT")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var revoked []revocation
		err := a.stopWithStore(cmd.Context(), func(db *store.Store) (err error) {
			if *agent != "" {
				revoked, err = a.revokeAgent(cmd.Context(), db, *agent)
			} else {
				revoked, err = revokeOne(cmd.Context(), db, args[0])
			}
			return err
		})
		if err != nil {
			return err
		}
		return a.reportRevoked(cmd, revoked)
	}
	return cmd
}

// revocation is one thing that has been revoked, as the output and the audit log name it.
type revocation struct {
	what   string
	record audit.Record
}

func revocationOf(token store.Token) revocation {
	return revocation{token.ID + " of " + token.Agent, operator.TokenRecord(operator.RevokeAction, authn.FromRow(token))}
}

// revokeOne never quotes an unknown id, which may be the token itself.
func revokeOne(ctx context.Context, db *store.Store, id string) ([]revocation, error) {
	if issuer.IsID(id) {
		return []revocation{{id, audit.Record{Action: operator.RevokeAction, TokenID: id}}}, db.RevokeOutsideToken(ctx, id, time.Now())
	} else if strings.HasPrefix(id, issuer.IDPrefix) {
		return nil, errors.New(`that is not the id of an outside token; copy all of its token_id from "gateway audit list --json"`)
	}
	token, err := db.RevokeToken(ctx, id, time.Now())
	if errors.Is(err, store.ErrUnknownToken) {
		return nil, errors.New(`no token has that id; "gateway token list" shows the ids, which start with tok_`)
	}
	return []revocation{revocationOf(token)}, err
}

// revokeAgent goes by the store, since the agent may have left the configuration.
func (a *app) revokeAgent(ctx context.Context, db *store.Store, agent string) ([]revocation, error) {
	// An issuer that no gateway has served yet is known only to the file, which need not be valid.
	if cfg, err := config.LoadWithoutCredentials(a.configPath); err == nil {
		if err := db.AddOutsideAgents(ctx, issuer.Agents(cfg.Issuers)); err != nil {
			return nil, err
		}
	}
	holders, outside, err := operator.TokenHolders(ctx, db)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(holders, agent) {
		return nil, fmt.Errorf("%q is not among the agents with tokens; %s", agent, nearest.Remedy(agent, holders))
	}
	tokens, err := db.RevokeAgentTokens(ctx, agent, time.Now())
	var revoked []revocation
	for _, token := range tokens {
		revoked = append(revoked, revocationOf(token))
	}
	if slices.Contains(outside, agent) {
		record := operator.TokenRecord(operator.RevokeAction, authn.Token{Agent: agent})
		record.Detail = "Every outside token issued until now."
		revoked = append(revoked, revocation{"the outside tokens of " + agent + " that were issued until now. Its issuer can make new ones: to stop those, suspend the agent", record})
	}
	return revoked, err
}

func (a *app) reportRevoked(cmd *cobra.Command, revoked []revocation) error {
	if len(revoked) == 0 {
		printf(cmd, "Every token of that agent was revoked already.")
		return nil
	}
	var records []audit.Record
	for _, r := range revoked {
		printf(cmd, "Revoked %s.", r.what)
		records = append(records, r.record)
	}
	return a.recordStop(cmd.Context(), "revocation", records...)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/store"
)

func tokenRevokeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke {ID | --agent AGENT}",
		Short: "Revoke one token, or all of an agent's",
		Long: `Revoke one token, or all that an agent has. A running gateway obeys within a
second. Only the state section of the configuration has to be valid.`,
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
		settings, err := a.existingState()
		if err != nil {
			return err
		}
		// The store alone: neither the audit log nor its key may stand in a revocation's way.
		db, err := store.Open(cmd.Context(), settings.Dir)
		if err != nil {
			return err
		}
		defer db.Close()
		var revoked []authn.Token
		if *agent != "" {
			revoked, err = revokeAgent(cmd.Context(), db, *agent)
		} else {
			revoked, err = revokeOne(cmd.Context(), db, args[0])
		}
		if err != nil {
			return err
		}
		return a.reportRevoked(cmd, revoked)
	}
	return cmd
}

// revokeOne never quotes the id, which may be the token itself.
func revokeOne(ctx context.Context, db *store.Store, id string) ([]authn.Token, error) {
	token, err := db.RevokeToken(ctx, id, time.Now())
	if errors.Is(err, authn.ErrUnknownToken) {
		return nil, errors.New(`no token has that id; "gateway token list" shows the ids, which start with tok_`)
	}
	return []authn.Token{token}, err
}

// revokeAgent goes by the tokens, since the agent may have left the configuration.
func revokeAgent(ctx context.Context, db *store.Store, agent string) ([]authn.Token, error) {
	tokens, err := db.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	var holders []string
	for _, token := range tokens {
		holders = append(holders, token.Agent)
	}
	if slices.Sort(holders); !slices.Contains(holders, agent) {
		return nil, fmt.Errorf("%q is not among the agents with tokens; %s", agent, choose(agent, slices.Compact(holders)))
	}
	return db.RevokeAgentTokens(ctx, agent, time.Now())
}

func (a *app) reportRevoked(cmd *cobra.Command, revoked []authn.Token) error {
	if len(revoked) == 0 {
		printf(cmd, "Every token of that agent was revoked already.")
		return nil
	}
	var records []audit.Record
	for _, token := range revoked {
		records = append(records, tokenRecord("token.revoke", token))
	}
	s, err := a.openState(cmd.Context())
	if err == nil {
		err = errors.Join(recordAction(s, records...), s.Close())
	}
	for _, token := range revoked {
		printf(cmd, "Revoked %s of %s.", token.ID, token.Agent)
	}
	if err != nil {
		return fmt.Errorf("the revocation is in force, but its audit record could not be written: %w", err)
	}
	return nil
}

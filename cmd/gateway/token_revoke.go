package main

import (
	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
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
		if *agent == "" {
			revoked, err := a.operator().RevokeAnyToken(cmd.Context(), operatorName(), args[0])
			printRevoked(cmd, revoked)
			return err
		}
		cfg, err := config.LoadWithoutCredentials(a.configPath)
		if err != nil {
			cfg = nil // A fault outside the state section must not stop a revocation.
		}
		revoked, err := a.operator().RevokeAgentTokens(cmd.Context(), operatorName(), *agent, cfg)
		if err == nil && len(revoked) == 0 {
			printf(cmd, "Every token of that agent was revoked already.")
		}
		printRevoked(cmd, revoked)
		return err
	}
	return cmd
}

func printRevoked(cmd *cobra.Command, revoked []operator.Revocation) {
	for _, r := range revoked {
		switch {
		case r.Agent == "":
			printf(cmd, "Revoked %s.", r.TokenID)
		case r.TokenID == "":
			printf(cmd, "Revoked the outside tokens of %s that were issued until now. Its issuer can make new ones: to stop those, suspend the agent.", r.Agent)
		default:
			printf(cmd, "Revoked %s of %s.", r.TokenID, r.Agent)
		}
	}
}

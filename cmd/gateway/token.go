package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/text/nearest"
	"wp-agent-gateway/internal/text/units"
)

func tokenCommand(a *app) *cobra.Command {
	return group(&cobra.Command{
		Use:   "token",
		Short: "Issue, list and revoke agents' tokens",
		Example: `  gateway token issue drafter
  gateway token list`,
	}, tokenIssueCommand(a), tokenListCommand(a), tokenRevokeCommand(a))
}

// tokenRow is a line of token list.
type tokenRow struct {
	ID        string    `json:"id"`
	Agent     string    `json:"agent"`
	Status    string    `json:"status"`
	IssuedAt  time.Time `json:"issued_at"`
	ExpiresAt time.Time `json:"expires_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	// Only is absent when the token is not narrowed.
	Only  []string `json:"only,omitzero"`
	Label string   `json:"label,omitzero"`
	KeyID string   `json:"key_id"`
	// LastUsedAt is absent when no use is on record.
	LastUsedAt   time.Time `json:"last_used_at,omitzero"`
	LastUsedFrom string    `json:"last_used_from,omitzero"`
	// Connection is absent from a token that an operator issued.
	Connection *connectionRow `json:"connection,omitzero"`
}

// connectionRow is authn.Connection, as token list shows it.
type connectionRow struct {
	Site        string    `json:"site"`
	UserID      int64     `json:"user_id"`
	Login       string    `json:"login"`
	ClientID    string    `json:"client_id"`
	ClientName  string    `json:"client_name,omitzero"`
	ClientHost  string    `json:"client_host"`
	Resource    string    `json:"resource,omitzero"`
	RefreshedAt time.Time `json:"refreshed_at,omitzero"`
}

func tokenListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List every token, expired and revoked ones included",
		Example: `  gateway token list
  gateway token list --json`,
		Args: takes(),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		tokens, err := a.operator().ListTokens(cmd.Context(), actor())
		if err != nil {
			return nothingToList(cmd, err)
		}
		uses, err := a.operator().TokenUses(cmd.Context(), actor())
		if err != nil {
			return err
		}
		var rows []tokenRow
		for _, t := range tokens {
			rows = append(rows, tokenRow{
				t.ID, t.Agent, tokenStatus(t, time.Now()), t.IssuedAt, t.ExpiresAt, t.RevokedAt, t.Only, t.Label, t.KeyID,
				uses[t.ID].At, uses[t.ID].From, (*connectionRow)(t.Connection),
			})
		}
		return printListing(cmd.OutOrStdout(), *asJSON, rows, tokenRow.cells, "ID", "AGENT", "STATUS", "ISSUED", "EXPIRES", "ONLY", "LABEL", "LAST USED")
	}
	return cmd
}

func (r tokenRow) cells() []string {
	only := strings.Join(r.Only, ",")
	if r.Only != nil && only == "" {
		only = "read"
	}
	used := ""
	if !r.LastUsedAt.IsZero() {
		used = timestamp(r.LastUsedAt) + " from " + r.LastUsedFrom
	}
	return []string{r.ID, r.Agent, r.Status, timestamp(r.IssuedAt), timestamp(r.ExpiresAt), only, r.Label, used}
}

func tokenStatus(t authn.Token, now time.Time) string {
	switch {
	case !t.RevokedAt.IsZero():
		return "revoked"
	case !now.Before(t.ExpiresAt):
		return "expired"
	}
	return "active"
}

func tokenIssueCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "issue AGENT",
		Short: "Issue a token for an agent",
		Long: `Issue a token, and print it, alone, on standard output. It is not kept, and
cannot be shown again. Its id and expiry go to standard error.`,
		Example: `  TOKEN=$(gateway token issue drafter)
  gateway token issue drafter --ttl 12h --label "nightly run"
  gateway token issue writer --only edit_posts,upload_files
  gateway token issue writer --only ""    # can only read`,
		Args:              takes("AGENT"),
		ValidArgsFunction: a.completeAgent,
	}
	ttl := cmd.Flags().String("ttl", "30d", "the `DURATION` that the token lasts, in s, m, h and d")
	only := cmd.Flags().StringSlice("only", nil, "narrow the agent's ceiling to read and these `CAPABILITIES`, with commas between")
	label := cmd.Flags().String("label", "", "one line of `TEXT` for token list")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		lifetime, err := units.ParseDuration(*ttl)
		if err != nil {
			return usagef("--ttl: %v", err)
		}
		_, agent, err := a.loadAgent(config.LoadWithoutCredentials, args[0])
		if err != nil {
			return err
		}
		request := authn.Request{Agent: agent.Name, TTL: lifetime, Label: *label}
		if cmd.Flags().Changed("only") {
			request.Only = capabilityList(*only)
			warnOutsideCeiling(cmd, agent, request.Only)
		}
		token, err := a.operator().IssueToken(cmd.Context(), actor(), agent.Site, request, func(signed string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), signed)
			return err
		})
		if err != nil {
			return err
		}
		notef(cmd, "Issued %s for %s; it expires %s.", token.ID, agent.Name, timestamp(token.ExpiresAt))
		return nil
	}
	return cmd
}

// capabilityList never returns nil, which would leave the token as wide as its agent.
func capabilityList(typed []string) []string {
	list := []string{}
	for _, name := range typed {
		name = strings.TrimSpace(name)
		if name != "" && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

func warnOutsideCeiling(cmd *cobra.Command, agent *config.Agent, only []string) {
	ceiling := agent.Ceiling()
	granted := slices.DeleteFunc(slices.Concat([]string{"read"}, agent.Grant, agent.GrantWithApproval),
		func(capability string) bool { return !ceiling.Allows(capability) })
	for _, capability := range only {
		// Only the site knows what a role holds.
		if ceiling.Allows(capability) || agent.Role != "" && !slices.Contains(agent.Deny, capability) {
			continue
		}
		remedy := "--only narrows, and never grants"
		if name, ok := nearest.Name(capability, granted); ok {
			remedy = fmt.Sprintf("did you mean %q?", name)
		}
		notef(cmd, "warning: %q is outside the ceiling of %s, so the token cannot use it; %s", capability, agent.Name, remedy)
	}
	if agent.Role != "" {
		notef(cmd, "The token gets only those of these that the ceiling has. Unless that is all of the role %s, plugins need rules for it, as for a borrowed user.", agent.Role)
	}
}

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
			revoked, err := a.operator().RevokeAnyToken(cmd.Context(), actor(), args[0])
			printRevoked(cmd, revoked)
			return err
		}
		cfg, err := config.LoadWithoutCredentials(a.configPath)
		if err != nil {
			cfg = nil // A fault outside the state section must not stop a revocation.
		}
		revoked, err := a.operator().RevokeAgentTokens(cmd.Context(), actor(), *agent, cfg)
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

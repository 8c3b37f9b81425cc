package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/authn"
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
		tokens, err := a.operator().ListTokens(cmd.Context(), operatorName())
		if err != nil {
			return nothingToList(cmd, err)
		}
		var rows []tokenRow
		for _, t := range tokens {
			rows = append(rows, tokenRow{t.ID, t.Agent, tokenStatus(t, time.Now()), t.IssuedAt, t.ExpiresAt, t.RevokedAt, t.Only, t.Label, t.KeyID})
		}
		return printListing(cmd.OutOrStdout(), *asJSON, rows, tokenRow.cells, "ID", "AGENT", "STATUS", "ISSUED", "EXPIRES", "ONLY", "LABEL")
	}
	return cmd
}

func (r tokenRow) cells() []string {
	only := strings.Join(r.Only, ",")
	if r.Only != nil && only == "" {
		only = "read"
	}
	return []string{r.ID, r.Agent, r.Status, timestamp(r.IssuedAt), timestamp(r.ExpiresAt), only, r.Label}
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

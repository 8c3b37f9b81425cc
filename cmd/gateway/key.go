package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/operator"
)

func keyCommand(a *app) *cobra.Command {
	return group(&cobra.Command{
		Use:   "key",
		Short: "List, rotate and drop the keys that sign tokens",
		Example: `  gateway key rotate
  gateway key list`,
	}, keyListCommand(a), keyRotateCommand(a), keyDropCommand(a))
}

func keyCells(r operator.Key) []string {
	var lastExpiry string
	if r.LiveTokens > 0 {
		lastExpiry = timestamp(r.LastExpiry)
	}
	return []string{r.ID, r.Status, timestamp(r.CreatedAt), strconv.Itoa(r.LiveTokens), lastExpiry}
}

func keyListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the signing keys, and how many live tokens each has",
		Example: "  gateway key list",
		Args:    takes(),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		keys, err := a.operator().ListKeys(cmd.Context(), actor())
		if err != nil {
			return nothingToList(cmd, err)
		}
		return printListing(cmd.OutOrStdout(), *asJSON, keys, keyCells, "ID", "STATUS", "CREATED", "TOKENS", "LAST EXPIRY")
	}
	return cmd
}

func keyRotateCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "rotate",
		Short: "Sign new tokens with a new key",
		Long: `Sign new tokens with a new key, at once and on every replica. Tokens issued
before go on working. A running gateway deletes the old key after the last of them.`,
		Example: "  gateway key rotate",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			id, err := a.operator().RotateKey(cmd.Context(), actor())
			if id != "" {
				printf(cmd, "New tokens are signed with %s. Earlier ones work until they expire.", id)
			}
			return err
		},
	}
}

func keyDropCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "drop ID",
		Short: "Delete a signing key now, and revoke its tokens",
		Long: `Delete a signing key that may have leaked, and revoke every token that it signed.
A running gateway obeys within a second. If it is the key that signs, a new one
takes its place.`,
		Example: "  gateway key drop MFRGGZDFMZ",
		Args:    takes("ID"),
		RunE: func(cmd *cobra.Command, args []string) error {
			dropped, err := a.operator().DropKey(cmd.Context(), actor(), args[0])
			if dropped == nil {
				return err
			}
			printf(cmd, "Dropped %s.", args[0])
			printRevoked(cmd, dropped.Revoked)
			if dropped.Successor != "" {
				printf(cmd, "New tokens are signed with %s.", dropped.Successor)
			}
			return err
		},
	}
}

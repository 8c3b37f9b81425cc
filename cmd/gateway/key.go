package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

func keyCommand(a *app) *cobra.Command {
	return group(&cobra.Command{
		Use:   "key",
		Short: "List, rotate and drop the keys that sign tokens",
		Example: `  gateway key rotate
  gateway key list`,
	}, keyListCommand(a), keyRotateCommand(a), keyDropCommand(a))
}

// keyRow is a line of key list.
type keyRow struct {
	ID         string    `json:"id"`
	Status     string    `json:"status"`
	CreatedAt  time.Time `json:"created_at"`
	RetiredAt  time.Time `json:"retired_at,omitzero"`
	LiveTokens int       `json:"live_tokens"`
	LastExpiry time.Time `json:"last_expiry,omitzero"`
}

func (r keyRow) cells() []string {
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
		return nothingToList(cmd, a.withStore(cmd.Context(), func(db *store.Store) error {
			keys, keysErr := db.SigningKeys(cmd.Context())
			tokens, err := db.Tokens(cmd.Context())
			if err := errors.Join(keysErr, err); err != nil {
				return err
			}
			var rows []keyRow
			for _, key := range keys {
				row := keyRow{ID: key.ID, Status: "retired", CreatedAt: key.CreatedAt, RetiredAt: key.RetiredAt}
				if key.RetiredAt.IsZero() {
					row.Status = "signing"
				}
				for _, token := range tokens {
					if token.KeyID != key.ID || tokenStatus(authn.FromRow(token), time.Now()) != "active" {
						continue
					}
					if row.LiveTokens++; token.ExpiresAt.After(row.LastExpiry) {
						row.LastExpiry = token.ExpiresAt
					}
				}
				rows = append(rows, row)
			}
			return printListing(cmd.OutOrStdout(), *asJSON, rows, keyRow.cells, "ID", "STATUS", "CREATED", "TOKENS", "LAST EXPIRY")
		}))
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
			return a.changeKeys(cmd, func(s *state.State) ([]audit.Record, error) {
				id, err := s.RotateKey(cmd.Context())
				if err != nil {
					return nil, err
				}
				printf(cmd, "New tokens are signed with %s. Earlier ones work until they expire.", id)
				return []audit.Record{rotationRecord(id)}, nil
			})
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
			return a.changeKeys(cmd, func(s *state.State) ([]audit.Record, error) {
				revoked, successor, err := s.DropKey(cmd.Context(), args[0])
				if errors.Is(err, store.ErrUnknownKey) {
					return nil, errors.New(`no signing key has that id; "gateway key list" shows the ids`)
				} else if err != nil {
					return nil, err
				}
				printf(cmd, "Dropped %s.", args[0])
				records := []audit.Record{{Action: "key.drop", Detail: "Dropped " + args[0] + "."}}
				for _, token := range revoked {
					r := revocationOf(token)
					printf(cmd, "Revoked %s.", r.what)
					records = append(records, r.record)
				}
				if successor != "" {
					printf(cmd, "New tokens are signed with %s.", successor)
					records = append(records, rotationRecord(successor))
				}
				return records, nil
			})
		},
	}
}

func rotationRecord(id string) audit.Record {
	return audit.Record{Action: "key.rotate", Detail: "The new key is " + id + "."}
}

// changeKeys records a change after it is made: the audit log must not stand in its way.
func (a *app) changeKeys(cmd *cobra.Command, change func(*state.State) ([]audit.Record, error)) error {
	var records []audit.Record
	err := a.stopWithState(cmd.Context(), func(s *state.State) (err error) {
		records, err = change(s)
		return err
	})
	if err != nil {
		return err
	}
	return a.recordStop(cmd.Context(), "change", records...)
}

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// ErrUnknownKey means that no signing key has the given id.
var ErrUnknownKey = errors.New("no signing key has that id")

// ErrKeyRetired means that a token was signed with a key that no longer signs.
var ErrKeyRetired = errors.New("the signing key has just been replaced")

// SigningKey is a key that signs tokens, sealed under the state secret.
type SigningKey struct {
	ID        string
	Sealed    []byte
	CreatedAt time.Time
	// RetiredAt is zero for the one key that signs.
	RetiredAt time.Time
}

// SigningKeys returns the retired keys, oldest first, and then the one that signs.
func (s *Store) SigningKeys(ctx context.Context) ([]SigningKey, error) {
	keys, err := collect(ctx, s.polls, func(key *SigningKey) []any {
		return []any{&key.ID, &key.Sealed, millis{&key.CreatedAt}, millis{&key.RetiredAt}}
	}, `SELECT id, sealed, created_at, retired_at FROM signing_keys ORDER BY retired_at = 0, created_at, id`)
	return keys, failedTo("read the signing keys", err)
}

// RotateSigningKey retires the key that signs, and puts next in its place.
func (s *Store) RotateSigningKey(ctx context.Context, next SigningKey) error {
	err := s.revise(ctx, func(tx *sql.Tx) error { return addSigningKey(ctx, tx, next) })
	return failedTo("rotate the signing key", err)
}

// DropSigningKey deletes a key, and revokes and returns the tokens of it that still worked.
// If it is the key that signs, spare takes its place, and replaced is true.
func (s *Store) DropSigningKey(ctx context.Context, id string, spare SigningKey) (revoked []Token, replaced bool, err error) {
	err = s.revise(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `DELETE FROM signing_keys WHERE id = $1 RETURNING retired_at = 0`, id).Scan(&replaced)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrUnknownKey
		} else if err != nil {
			return err
		}
		revoked, err = queryTokens(ctx, tx, `UPDATE tokens SET revoked_at = $1 WHERE key_id = $2 AND revoked_at IS NULL AND expires_at > $1 RETURNING `+tokenColumns,
			spare.CreatedAt.UnixMilli(), id)
		if err != nil || !replaced {
			return err
		}
		return addSigningKey(ctx, tx, spare)
	})
	if err != nil {
		return nil, false, fmt.Errorf("drop the signing key: %w", err)
	}
	return revoked, replaced, nil
}

// addSigningKey makes key the one that signs.
func addSigningKey(ctx context.Context, tx *sql.Tx, key SigningKey) error {
	if _, err := tx.ExecContext(ctx, `UPDATE signing_keys SET retired_at = $1 WHERE retired_at = 0`, key.CreatedAt.UnixMilli()); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO signing_keys (id, sealed, created_at) VALUES ($1, $2, $3)`,
		key.ID, key.Sealed, key.CreatedAt.UnixMilli())
	return err
}

// checkSigns keeps a token from being recorded under a key that is on its way out.
func checkSigns(ctx context.Context, tx *sql.Tx, keyID string) error {
	var replaced bool
	err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM signing_keys WHERE retired_at = 0 AND id <> $1)`, keyID).Scan(&replaced)
	if replaced {
		return ErrKeyRetired
	}
	return err
}

// InstallationID returns the id that Install recorded, or "" before that.
func (s *Store) InstallationID(ctx context.Context) (string, error) {
	var id string
	err := s.db.QueryRowContext(ctx, `SELECT id FROM installation`).Scan(&id)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return "", fmt.Errorf("read the installation's id: %w", err)
	}
	return id, nil
}

// Install records a new installation's id with its first signing key, and
// returns the id in force. If another process came first, it changes nothing.
func (s *Store) Install(ctx context.Context, id string, key SigningKey) (string, error) {
	err := s.write(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `INSERT INTO installation (singleton, id) VALUES (1, $1) ON CONFLICT DO NOTHING`, id)
		if err != nil {
			return err
		}
		if added, err := result.RowsAffected(); err != nil || added == 0 {
			return err
		}
		return addSigningKey(ctx, tx, key)
	})
	if err != nil {
		return "", fmt.Errorf("record the installation: %w", err)
	}
	return s.InstallationID(ctx)
}

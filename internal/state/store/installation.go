package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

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

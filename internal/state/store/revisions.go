package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
)

// TokenRevision returns a value that is new after each issue, each revocation and each change of
// keys. Running gateways poll it, and read tokens and keys again only when it has changed.
func (s *Store) TokenRevision(ctx context.Context) (string, error) {
	if err := s.engine.checkInPlace(); err != nil {
		return "", err
	}
	var revision string
	if err := s.polls.QueryRowContext(ctx, `SELECT revision FROM revisions WHERE subject = 'tokens'`).Scan(&revision); err != nil {
		return "", fmt.Errorf("read the revision of tokens: %w", err)
	}
	return revision, nil
}

// revise is write for a change to tokens or keys. The new revision is random
// because a counter would repeat itself after a backup is restored.
func (s *Store) revise(ctx context.Context, change func(*sql.Tx) error) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE revisions SET revision = $1 WHERE subject = 'tokens'`, rand.Text()); err != nil {
			return err
		}
		return change(tx)
	})
}

package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
)

// A subject is something that running gateways mirror in memory. They poll its
// revision, and read it again only when that has changed.
type subject string

const tokensSubject subject = "tokens"

func (s *Store) revision(ctx context.Context, of subject) (string, error) {
	if err := s.engine.checkInPlace(); err != nil {
		return "", err
	}
	var revision string
	if err := s.db.QueryRowContext(ctx, `SELECT revision FROM revisions WHERE subject = $1`, of).Scan(&revision); err != nil {
		return "", fmt.Errorf("read the revision of %s: %w", of, err)
	}
	return revision, nil
}

// revise is write for a change to a subject. The new revision is random
// because a counter would repeat itself after a backup is restored.
func (s *Store) revise(ctx context.Context, of subject, change func(*sql.Tx) error) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE revisions SET revision = $1 WHERE subject = $2`, rand.Text(), of); err != nil {
			return err
		}
		return change(tx)
	})
}

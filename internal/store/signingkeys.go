package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// SigningKey is a key that signs tokens, sealed under the state secret.
type SigningKey struct {
	ID        string
	Sealed    []byte
	CreatedAt time.Time
}

// SigningKeys returns every key, oldest first.
func (s *Store) SigningKeys(ctx context.Context) ([]SigningKey, error) {
	var keys []SigningKey
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var key SigningKey
		var createdAt int64
		if err := rows.Scan(&key.ID, &key.Sealed, &createdAt); err != nil {
			return err
		}
		key.CreatedAt = fromMillis(createdAt)
		keys = append(keys, key)
		return nil
	}, `SELECT id, sealed, created_at FROM signing_keys ORDER BY created_at, id`)
	if err != nil {
		return nil, fmt.Errorf("read the signing keys: %w", err)
	}
	return keys, nil
}

func addSigningKey(ctx context.Context, tx *sql.Tx, key SigningKey) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO signing_keys (id, sealed, created_at) VALUES ($1, $2, $3)`,
		key.ID, key.Sealed, key.CreatedAt.UnixMilli())
	return err
}

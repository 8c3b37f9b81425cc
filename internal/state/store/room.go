package store

import (
	"context"
	"fmt"

	"wp-agent-gateway/internal/memory/inflight"
)

// sealedCopies is how many times over a sealed value is held while it is read, opened, decoded and shown.
const sealedCopies = 5

// takeRoom counts a value against the request's memory before it is read, since it may be as large as a body or a reply.
// row is a table and its WHERE clause.
func (s *Store) takeRoom(ctx context.Context, column, row string, args ...any) error {
	var size int64
	if err := s.db.QueryRowContext(ctx, `SELECT COALESCE(length(`+column+`), 0) FROM `+row, args...).Scan(&size); err != nil {
		return err
	}
	return inflight.From(ctx).Take(ctx, sealedCopies*size)
}

// countedBlob reads a value once there is memory for it.
func (s *Store) countedBlob(ctx context.Context, column, row string, args ...any) ([]byte, error) {
	if err := s.takeRoom(ctx, column, row, args...); err != nil {
		return nil, fmt.Errorf("read from the database: %w", err)
	}
	return s.blob(ctx, `SELECT `+column+` FROM `+row, args...)
}

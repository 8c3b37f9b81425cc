package store

import (
	"context"
	"time"
)

// AddHeldChunk stores a piece of a held upload, ahead of its approval.
func (s *Store) AddHeldChunk(ctx context.Context, approval string, file, chunk int, now time.Time, sealed []byte) error {
	_, err := s.exec(ctx, `INSERT INTO held_chunks (approval, file, chunk, created_at, sealed) VALUES ($1, $2, $3, $4, $5)`, approval, file, chunk, now.UnixMilli(), sealed)
	return err
}

// HeldChunk returns a piece of a held upload.
func (s *Store) HeldChunk(ctx context.Context, approval string, file, chunk int) (sealed []byte, err error) {
	return s.blob(ctx, `SELECT sealed FROM held_chunks WHERE approval = $1 AND file = $2 AND chunk = $3`, approval, file, chunk)
}

// DeleteHeldChunks removes an approval's uploads.
func (s *Store) DeleteHeldChunks(ctx context.Context, approval string) error {
	_, err := s.exec(ctx, `DELETE FROM held_chunks WHERE approval = $1`, approval)
	return err
}

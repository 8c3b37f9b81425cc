package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Snapshot writes the SQLite database in dir, as it is at one instant, to a new file. Writers do not
// wait for it. It changes nothing in the database, and reports whether Open would upgrade its schema.
func Snapshot(ctx context.Context, dir, path string) (older bool, err error) {
	s, err := openSQLite(ctx, dir)
	if err != nil {
		return false, cannotOpenFile(dir, err)
	}
	defer s.Close()
	newest := len(migrations())
	version, err := schemaVersion(ctx, s.db, newest)
	if err != nil {
		return false, cannotOpenFile(dir, err)
	}
	return version < newest, s.copyTo(ctx, path)
}

func (s *Store) copyTo(ctx context.Context, path string) error {
	// SQLite would create the file readable by all, and does not sync it.
	file, err := os.OpenFile(filepath.Clean(path), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = s.db.ExecContext(ctx, `VACUUM INTO $1`, path)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("copy the database: %w", err)
	}
	return nil
}

// CheckIntegrity reads all of a SQLite database, and fails if it is damaged.
func (s *Store) CheckIntegrity(ctx context.Context) error {
	verdict, err := s.blob(ctx, `PRAGMA integrity_check(1)`)
	if err == nil && string(verdict) != "ok" {
		return fmt.Errorf("the database is damaged: %s", verdict)
	}
	return err
}

package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/store"
)

const groupAndOthers fs.FileMode = 0o077

// tighten takes away the access that a copy or a restore often gives to other users.
// It touches only the gateway's own files, since the directory may hold the operator's too.
func tighten(dir string) error {
	for _, name := range []string{
		secretFileName, store.FileName, store.FileName + "-wal", store.FileName + "-shm", auditDirName, certs.DirName,
	} {
		if err := filepath.WalkDir(filepath.Join(dir, name), tightenEntry); err != nil {
			return fmt.Errorf("make the state private: %w: run the gateway as the user who owns %s", err, dir)
		}
	}
	return nil
}

func tightenEntry(path string, entry fs.DirEntry, err error) error {
	if err == nil && entry.Type()&fs.ModeSymlink == 0 {
		var info fs.FileInfo
		if info, err = entry.Info(); err == nil && info.Mode()&groupAndOthers != 0 {
			err = os.Chmod(path, info.Mode()&^groupAndOthers)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // not made yet, or just removed by another process
	}
	return err
}

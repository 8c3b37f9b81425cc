package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/state/store"
)

const groupAndOthers fs.FileMode = 0o077

// tighten takes away the access that a copy or a restore often gives to other users.
// It touches only the gateway's own files, since the directory may hold the operator's too.
func tighten(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range []string{
		secretFileName, store.FileName, store.FileName + "-wal", store.FileName + "-shm", auditDirName, auditIDFileName, certs.DirName, reserveDirName,
	} {
		// A file may not be made yet, or may just have been removed by another process.
		if err := tightenTree(root, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// tightenTree leaves symbolic links alone: where they lead is the operator's arrangement.
func tightenTree(root *os.Root, path string) error {
	info, err := root.Lstat(path)
	if err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return err
	}
	if info.Mode()&groupAndOthers != 0 {
		if err := root.Chmod(path, info.Mode()&^groupAndOthers); err != nil {
			return err
		}
	}
	if !info.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(root.FS(), path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := tightenTree(root, filepath.Join(path, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

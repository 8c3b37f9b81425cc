package state

import (
	"os"
	"path/filepath"
)

// MakeDir makes the state directory if there is none. By default that lies beside the
// configuration, which is often in version control, so a new one tells git to ignore it.
// A directory that exists is left alone, since it may hold the operator's own files.
func MakeDir(dir string) error {
	isNew := !exists(dir)
	if err := os.MkdirAll(dir, 0o700); err != nil || !isNew {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

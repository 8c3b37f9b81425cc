package disk

import (
	"errors"
	"os"
)

// SyncDir returns once the directory's entries are on disk. A file's own Sync keeps its content, but not its name.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

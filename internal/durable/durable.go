// Package durable has what the os package lacks to make a change survive a power failure.
//
// A file's own Sync keeps its content, but not its name: that is in its directory.
package durable

import (
	"errors"
	"os"
)

// SyncDir returns once the directory's entries are on disk.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

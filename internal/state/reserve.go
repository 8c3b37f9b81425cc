package state

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"wp-agent-gateway/internal/disk"
	"wp-agent-gateway/internal/state/store"
)

// The reserve is files that only take up room, to be given up when an agent must be stopped on a full disk.
// There are several, so that one use does not lose all of it to whatever is filling the disk.
const (
	reserveDirName  = "reserve"
	reserveFiles    = 16
	reserveFileSize = 64 << 10
)

// KeepReserve makes what is missing of the reserve, if the disk has room to spare.
func (s *State) KeepReserve() {
	if disk.SpaceOf(s.Dir).Free >= 2*reserveFiles*reserveFileSize {
		fillReserve(s.Dir)
	}
}

// WithReserve runs write, and while that fails for lack of space, gives up more of the reserve
// in the state directory and runs it again. Afterwards it takes back what room is left.
func WithReserve(dir string, write func() error) error {
	err := write()
	if !outOfSpace(err) {
		return err
	}
	defer fillReserve(dir)
	for files := 1; outOfSpace(err); files *= 2 {
		if !releaseReserve(dir, files) {
			return fmt.Errorf("%w: the reserve in %s did not help, so free some space and try again", err, dir)
		}
		err = write()
	}
	return err
}

func outOfSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || store.MayBeFull(err)
}

func reserveFile(dir string, i int) string {
	return filepath.Join(dir, reserveDirName, strconv.Itoa(i))
}

// releaseReserve removes up to that many files, and reports whether there was one.
func releaseReserve(dir string, files int) bool {
	removed := 0
	for i := 0; i < reserveFiles && removed < files; i++ {
		if os.Remove(reserveFile(dir, i)) == nil {
			removed++
		}
	}
	return removed > 0
}

// fillReserve stops at the first failure. Nothing else should fail for want of a reserve.
func fillReserve(dir string) {
	if os.MkdirAll(filepath.Join(dir, reserveDirName), 0o700) != nil {
		return
	}
	for i := range reserveFiles {
		path := reserveFile(dir, i)
		if info, err := os.Stat(path); err == nil && info.Size() == reserveFileSize {
			continue
		}
		// Zeros would take no room on a disk that compresses.
		filling := make([]byte, reserveFileSize)
		rand.Read(filling)
		if os.WriteFile(path, filling, 0o600) != nil {
			_ = os.Remove(path)
			return
		}
	}
}

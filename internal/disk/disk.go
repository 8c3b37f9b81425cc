// Package disk says how much room a disk has and how much of that one agent may take, and writes files durably.
package disk

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"syscall"
)

// Space is the size of a disk and what is left of it, in bytes.
type Space struct {
	Total, Free int64
}

// SpaceOf measures the disk that holds dir. A disk that does not tell counts as endless:
// a write to it still fails when it is full.
func SpaceOf(dir string) Space {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil || disk.Blocks == 0 {
		return Space{Total: math.MaxInt64, Free: math.MaxInt64}
	}
	bytes := func(blocks uint64) int64 { return int64(min(float64(blocks)*float64(disk.Bsize), 1<<62)) }
	return Space{Total: bytes(disk.Blocks), Free: bytes(disk.Bavail)}
}

// LowMark is the free space below which the disk is low: a quarter of it, and at most 1 GiB.
func (s Space) LowMark() int64 { return min(s.Total/4, 1<<30) }

// Low reports whether the disk is nearly full.
func (s Space) Low() bool { return s.Free < s.LowMark() }

// Share is how much one agent may have waiting on the disk, as uploads or as held calls.
// It shrinks as the disk fills, so the agent stops well before the disk is full.
func (s Space) Share() int64 { return s.Free / 3 }

// WriteWhole writes a file for its owner alone, so that readers see all of it or none. It writes and syncs a draft
// beside path, and has publish give it that name: os.Rename replaces an existing file, and os.Link does not.
func WriteWhole(path string, content io.Reader, publish func(draft, path string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // A leftover is private, and is never read.
	_, err = io.Copy(draft, content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return publish(draft.Name(), path)
}

// SyncDir returns once the directory's entries are on disk. A file's own Sync keeps its content, but not its name.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

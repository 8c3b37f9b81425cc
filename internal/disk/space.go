// Package disk says how much room a disk has and how much of that one agent may take, and writes files durably.
package disk

import (
	"math"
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

package store

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// unsyncedConnections is few, since none of them waits for the disk.
	unsyncedConnections = 2
	// syncDelay keeps the sync out of the way of the audit record, which a call waits for next.
	syncDelay = 10 * time.Millisecond
)

// Durability says how long a write waits. With either, every process sees the write
// as soon as its method returns, and the write outlives this process.
type Durability int

const (
	// OnDisk waits for the disk, so the write also outlives a power failure.
	OnDisk Durability = iota
	// SoonOnDisk leaves the write to reach the disk a moment later.
	SoonOnDisk
)

// poolFor returns the connections that commit with a durability. While the disk fails
// in the background, every write waits for it, so that its caller learns of the failure.
func (s *Store) poolFor(d Durability) *preparedDB {
	if d == SoonOnDisk && s.engine.syncsWell() {
		return s.unsynced
	}
	return s.prepared
}

// walSyncer brings to the disk what SQLite has committed with synchronous=NORMAL. Such a commit is in the
// write-ahead log until a checkpoint, which syncs by itself. SQLite locks other files, so this one is safe to open and close.
type walSyncer struct {
	path        string
	due, failed atomic.Bool
	// syncing lets close wait for a sync that is under way.
	syncing sync.Mutex
}

// syncSoon covers all that has been committed so far. Commits that come close together share a sync.
func (w *walSyncer) syncSoon() {
	if !w.due.Swap(true) {
		time.AfterFunc(syncDelay, w.syncIfDue)
	}
}

func (w *walSyncer) syncIfDue() {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	if w.due.Swap(false) {
		w.failed.Store(w.sync() != nil)
	}
}

func (w *walSyncer) sync() error {
	file, err := os.OpenFile(w.path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // The last connection has made a checkpoint, and removed the log.
	} else if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (w *walSyncer) syncsWell() bool { return !w.failed.Load() }
func (w *walSyncer) close()          { w.syncIfDue() }

package keylock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"
)

const retryPause = 5 * time.Millisecond

// Shared is Locks for all the processes that name one directory. It uses the
// kernel's file locks, which need no lease because they end with their process.
type Shared struct {
	// Dir is "" for a process that changes nothing, and so need keep no other out.
	Dir   string
	local Locks // queues this process's callers, so that only one of them polls
}

// Lock takes all the named locks, in an order that cannot deadlock, or none.
func (s *Shared) Lock(ctx context.Context, names ...string) (unlock func(), err error) {
	unlockLocal, err := s.local.Lock(ctx, names...)
	if err != nil || s.Dir == "" {
		return unlockLocal, err
	}
	var files []*os.File
	unlock = sync.OnceFunc(func() {
		for _, file := range files {
			_ = os.Remove(file.Name()) // while it is held, so that waiters notice
			_ = file.Close()
		}
		unlockLocal()
	})
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		file, err := s.lockFile(ctx, filepath.Join(s.Dir, fmt.Sprintf("%x", sha256.Sum256([]byte(name)))))
		if err != nil {
			unlock()
			return nil, fmt.Errorf("lock an object: %w", err)
		}
		files = append(files, file)
	}
	return unlock, nil
}

func (s *Shared) lockFile(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	for {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
		if err != nil {
			return nil, err
		}
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil && stillAt(file, path) {
			return file, nil
		}
		if _ = file.Close(); err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

// stillAt is false if the last holder removed the file between our opening and locking it.
func stillAt(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

package keylock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Dir is the Keeper of the processes that name one directory. It uses the
// kernel's file locks, which need no lease because they end with their process.
type Dir string

func (d Dir) TryLock(_ context.Context, name string) (Grant, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(string(d), fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil && stillAt(file, path) {
		return lockedFile{file}, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

// stillAt is false if the last holder removed the file between our opening and locking it.
func stillAt(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

type lockedFile struct{ file *os.File }

func (lockedFile) Check() error { return nil }

func (l lockedFile) Release() {
	_ = os.Remove(l.file.Name()) // It goes while it is still locked, so that the next holder notices.
	_ = l.file.Close()
}

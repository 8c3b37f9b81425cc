package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"wp-agent-gateway/internal/disk"
)

// file is the part of *os.File that a writer uses.
type file interface {
	Write(p []byte) (int, error)
	Sync() error
	Truncate(size int64) error
	Stat() (fs.FileInfo, error)
	Close() error
}

func createFile(path string) (file, error) {
	return os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
}

// segment is one file of a chain.
type segment struct {
	path     string
	identity fs.FileInfo
	size     int64 // bytes known to be on disk
	started  time.Time
}

// check fails unless the path still leads to this file, with that many bytes past size.
func (s *segment) check(unsynced int64) error {
	info, err := os.Stat(s.path)
	if err == nil && (!os.SameFile(info, s.identity) || info.Size() != s.size+unsynced) {
		return fmt.Errorf("%s was replaced or changed by another program", s.path)
	}
	return err
}

// writer puts batches of records on disk, each wholly or not at all. One goroutine owns it.
type writer struct {
	dir     string
	now     func() time.Time
	create  func(path string) (file, error)
	chainer *chainer

	rotateSize int64
	rotateAge  time.Duration

	head     head     // the last record on disk
	last     *segment // the file that holds head
	current  *segment // the open file
	file     file
	unsynced int64 // bytes of the present batch that reached file
	failure  error // why file must be abandoned before anything else is written

	out  *bufio.Writer
	line []byte
}

// write chains and fsyncs the encoded records, one a line. Without any, it checks the file.
func (w *writer) write(records []byte) error {
	if w.failure != nil {
		if err := w.abandon(); err != nil {
			return err
		}
	}
	err := w.extend(records)
	if err != nil && w.file != nil {
		w.failure = err
		return cmp.Or(w.abandon(), err)
	}
	return err
}

func (w *writer) extend(records []byte) error {
	err := w.closeIfDue()
	if err == nil && w.file == nil && len(records) > 0 {
		err = w.startFile()
	}
	if err != nil || len(records) == 0 {
		return err
	}

	next, startsFile := w.head, w.current.size == 0
	w.out.Reset(w)
	var record []byte
	for record = range bytes.Lines(records) {
		w.line = append(w.line[:0], bytes.TrimSuffix(record, []byte("}\n"))...)
		if startsFile && next.seq > 0 {
			w.line = fmt.Appendf(w.line, `,"prev_time":"%s"`, next.time.Format(time.RFC3339Nano))
		}
		w.line = w.chainer.appendLink(w.line, &next, startsFile)
		w.chainer.advance(&next, w.line)
		w.line = append(appendMAC(w.line, &next), '\n')
		if _, err := w.out.Write(w.line); err != nil {
			return err
		}
		startsFile = false
	}
	if err := w.out.Flush(); err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil {
		return err
	}
	// Writing to a file that has just been removed succeeds, and records nothing.
	if err := w.current.check(w.unsynced); err != nil {
		return err
	}
	next.time, _ = timeOf(record)
	w.current.size += w.unsynced
	w.head, w.last, w.unsynced = next, w.current, 0
	return nil
}

// closeIfDue checks the open file, and closes it once it is full or old.
func (w *writer) closeIfDue() error {
	if w.file == nil {
		return nil
	}
	if err := w.current.check(0); err != nil {
		return err
	}
	if w.current.size >= w.rotateSize || w.now().Sub(w.current.started) >= w.rotateAge {
		_ = w.file.Close() // All of it was fsynced.
		w.file, w.current = nil, nil
	}
	return nil
}

// openName is the name of the open file, or "".
func (w *writer) openName() string {
	if w.current == nil {
		return ""
	}
	return filepath.Base(w.current.path)
}

// Write counts what reaches the file, so that abandon knows whether to cut it.
func (w *writer) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	w.unsynced += int64(n)
	return n, err
}

// startFile continues the chain in a new file, or begins a chain if its last file is gone.
func (w *writer) startFile() error {
	// Not MkdirAll: a missing parent is a missing volume, which must stay an error.
	switch err := os.Mkdir(w.dir, 0o700); {
	case err == nil:
		if err := disk.SyncDir(filepath.Dir(w.dir)); err != nil {
			return err
		}
	case !errors.Is(err, fs.ErrExist):
		return err
	}
	start := w.head
	if w.last == nil || w.last.check(0) != nil {
		start = newChain(w.now())
	}
	path := filepath.Join(w.dir, start.nextFileName())
	f, err := w.create(path)
	if errors.Is(err, fs.ErrExist) {
		w.last = nil // The name is taken, so the next attempt begins a chain.
	}
	if err != nil {
		return err
	}
	if start.seq == 0 {
		w.head, w.last = start, nil
	}
	w.file, w.current = f, &segment{path: path, started: w.now()}
	if w.current.identity, err = f.Stat(); err != nil {
		return err
	}
	return disk.SyncDir(w.dir)
}

// abandon cuts a failed batch off the open file and closes it. After a failed fsync the
// kernel no longer reports on the pages it lost, so the chain goes on in another file.
func (w *writer) abandon() error {
	if w.current.size == 0 {
		if err := os.Remove(w.current.path); err == nil {
			w.unsynced = 0
		}
	}
	if w.unsynced > 0 {
		if err := w.cutBack(); err != nil {
			return fmt.Errorf("%w; and taking that write back: %w", w.failure, err)
		}
	}
	_ = w.file.Close() // All that counts was fsynced, and the file's failure is known.
	w.file, w.current, w.unsynced, w.failure = nil, nil, 0, nil
	return nil
}

func (w *writer) cutBack() error {
	info, err := w.file.Stat()
	if err != nil || info.Size() < w.current.size {
		return err // Truncating a file that another program has shortened would pad it.
	}
	if err := w.file.Truncate(w.current.size); err != nil {
		return err
	}
	return w.file.Sync()
}

func (w *writer) close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}

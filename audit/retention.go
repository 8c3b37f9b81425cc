package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Expiry is what [Log.Expire] removed.
type Expiry struct {
	Files []string
	// Through is the time of the newest record in them, or zero.
	Through time.Time
}

// Expire removes the files, of any chain in the log's directory, whose last record is
// older than keep at now, and records that it did. [Verify] accepts their absence, and no other.
func (l *Log) Expire(now time.Time, keep time.Duration) (Expiry, error) {
	l.mu.Lock()
	open := l.openFile
	l.mu.Unlock()
	dir := l.writer.dir
	due, unread := dueFiles(dir, open, now.Add(-keep))
	if len(due.Files) == 0 {
		return Expiry{}, unread
	}
	if err := mark(dir, l.writer.chainer.signer, due.Through); err != nil {
		return Expiry{}, fmt.Errorf("marking old audit records as expired: %w", err)
	}
	var err error
	for i, name := range due.Files {
		if err = removeIfThere(filepath.Join(dir, name)); err != nil {
			due.Files = due.Files[:i]
			break
		}
	}
	if len(due.Files) > 0 {
		err = errors.Join(err, l.Append(Record{
			Decision: Allow, Door: Operator, Action: "audit.expire",
			Detail: fmt.Sprintf("retention of %s removed %d files: %s", keep, len(due.Files), strings.Join(due.Files, " ")),
		}))
	}
	return due, errors.Join(unread, err)
}

// dueFiles takes files from the start of each chain only, and goes on past one that it cannot read.
func dueFiles(dir, open string, cutoff time.Time) (due Expiry, err error) {
	entries, err := logFiles(dir)
	youngest := cutoff.UTC().Format(chainTime)
	var kept string // the chain that has a file which must stay
	for _, entry := range entries {
		chain, _, ok := parseFileName(entry.Name())
		started, _, _ := strings.Cut(chain, "-")
		if !ok || chain == kept || started > youngest {
			continue
		}
		last, empty, readErr := lastWritten(filepath.Join(dir, entry.Name()))
		if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
		if readErr != nil || entry.Name() == open || !last.Before(cutoff) {
			kept = chain
			continue
		}
		due.Files = append(due.Files, entry.Name())
		if !empty && last.After(due.Through) {
			due.Through = last
		}
	}
	return due, err
}

// lastWritten goes by the last record, since a copy has a new modification time. It need not
// verify it: a file that is made to look old is removed, but the mark then does not cover it.
func lastWritten(path string) (at time.Time, empty bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return at, false, err
	}
	t := &tail{path: path, offset: info.Size()}
	if err := t.back(new(int)); err != nil || t.line == nil {
		return info.ModTime(), true, err
	}
	return t.time, false, nil
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

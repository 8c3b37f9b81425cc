package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wp-agent-gateway/internal/disk"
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

// A mark is an empty file, named markPrefix, a time, "." and a signature. It says that
// retention may have removed records up to that time. All of it is in the name,
// so it appears whole or not at all, and takes no room on a full disk.
const (
	markPrefix = "expired.v1."
	markTime   = "20060102T150405.000000000Z"
)

// mark leaves a durable mark that reaches through, and removes those that it supersedes.
func mark(dir string, s signer, through time.Time) error {
	if through.IsZero() {
		return nil
	}
	statement := markPrefix + through.UTC().Format(markTime)
	f, err := os.OpenFile(filepath.Join(filepath.Clean(dir), statement+"."+s.sign(statement)), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(f.Close(), disk.SyncDir(dir)); err != nil {
		return err
	}
	names, err := marks(dir)
	for _, name := range names {
		if at, ok := readMark(name, s); ok && at.Before(through) {
			err = errors.Join(err, removeIfThere(filepath.Join(dir, name)))
		}
	}
	return err
}

// expiredThrough returns the time of the latest true mark, and an error if there is a false one.
func expiredThrough(dir string, s signer) (through time.Time, err error) {
	names, err := marks(dir)
	for _, name := range names {
		if at, ok := readMark(name, s); !ok {
			err = fmt.Errorf("%q: the mark of retention does not match its signature: it was forged, or the key is wrong", filepath.Join(dir, name))
		} else if at.After(through) {
			through = at
		}
	}
	return through, err
}

func marks(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), markPrefix) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func readMark(name string, s signer) (through time.Time, ok bool) {
	dot := strings.LastIndexByte(name, '.')
	through, err := time.Parse(markTime, strings.TrimPrefix(name[:dot], markPrefix))
	return through, err == nil && s.signed(name[:dot], name[dot+1:])
}

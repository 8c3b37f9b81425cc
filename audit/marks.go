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

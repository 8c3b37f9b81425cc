package audit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const (
	// SchemaVersion is that of the records which this release writes, and the newest that it reads.
	SchemaVersion = 1
	Suffix        = ".jsonl"
	MaxLine       = 1 << 20
)

var ErrNotARecord = errors.New("the line is not an audit record: it was edited or inserted")

// Files lists dir's log files by name, which puts each chain's files together and in order.
// A directory that does not exist yet holds none.
func Files(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the audit log: %w", err)
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !strings.HasSuffix(e.Name(), Suffix)
	}), nil
}

// Scanner yields complete lines, without their newline and otherwise byte for byte.
type Scanner struct {
	*bufio.Scanner
	Torn bool // the input ended in the middle of a line
}

func NewScanner(r io.Reader, buffer []byte) *Scanner {
	s := &Scanner{Scanner: bufio.NewScanner(r)}
	s.Buffer(buffer, MaxLine)
	s.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i], nil
		}
		s.Torn = atEOF && len(data) > 0
		return 0, nil, nil
	})
	return s
}

func ErrorAt(path string, line int, err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		err = errors.New("the line is longer than any record, so the gateway did not write it")
	}
	return fmt.Errorf("%s:%d: %w", path, line, err)
}

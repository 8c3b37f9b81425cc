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

// Suffix ends the name of each file of the log.
const Suffix = ".jsonl"

// maxLine is longer than any record.
const maxLine = 1 << 20

var errNotARecord = errors.New("the line is not an audit record: it was edited or inserted")

// logFiles lists dir's log files by name, which puts each chain's files together and in order.
// A directory that does not exist yet holds none.
func logFiles(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the audit log: %w", err)
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !strings.HasSuffix(e.Name(), Suffix)
	}), nil
}

// scanner yields complete lines, without their newline and otherwise byte for byte.
type scanner struct {
	*bufio.Scanner
	torn bool // the input ended in the middle of a line
}

func newScanner(r io.Reader, buffer []byte) *scanner {
	s := &scanner{Scanner: bufio.NewScanner(r)}
	s.Buffer(buffer, maxLine)
	s.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i], nil
		}
		s.torn = atEOF && len(data) > 0
		return 0, nil, nil
	})
	return s
}

func errorAt(path string, line int, err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		err = errors.New("the line is longer than any record, so the gateway did not write it")
	}
	return fmt.Errorf("%s:%d: %w", path, line, err)
}

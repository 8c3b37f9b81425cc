package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sort"
	"time"
)

const chunkSize = 64 << 10

// tail reads a file from its end. It holds no descriptor, since there may be thousands of files.
type tail struct {
	path string
	// unread is the file from offset up to the line last returned.
	offset int64
	unread []byte
	// line is nil past the file's start, and before the first step back, when time is only an upper bound.
	line []byte
	time time.Time
}

// seek puts t after the last line from before that time, or after the last of all if it is zero.
func (t *tail) seek(before time.Time) error {
	if before.IsZero() {
		return nil
	}
	f, err := os.Open(t.path)
	if err != nil {
		return err
	}
	defer f.Close()
	size, buffer := t.offset, make([]byte, 2<<10)
	// late reports whether the first record that starts at or after from is too late, and where it starts.
	late := func(from int64) (bool, int64) {
		start := max(from-1, 0)
		lines := newScanner(io.NewSectionReader(f, start, size-start), buffer)
		for partial := from > 0; lines.Scan(); partial = false {
			if at, ok := timeOf(lines.Bytes()); ok && !partial {
				return !at.Before(before), start
			}
			start += int64(len(lines.Bytes())) + 1
		}
		err = errors.Join(err, lines.Err())
		return true, size
	}
	if all, _ := late(0); all {
		t.offset = 0
		return err
	}
	_, t.offset = late(int64(sort.Search(int(size), func(from int) bool {
		is, _ := late(int64(from))
		return is
	})))
	return err
}

// back moves to the record before, and counts the lines on the way that are none.
func (t *tail) back(unreadable *int) error {
	for {
		// What follows the last newline is a record that is still being written.
		end := bytes.LastIndexByte(t.unread, '\n')
		start := bytes.LastIndexByte(t.unread[:max(end, 0)], '\n') + 1
		switch {
		case start == 0 && t.offset > 0:
			if err := t.readMore(); err != nil {
				return err
			}
		case end < 0:
			t.line = nil
			return nil
		default:
			t.line, t.unread = t.unread[start:end], t.unread[:start]
			var ok bool
			if t.time, ok = timeOf(t.line); ok {
				return nil
			}
			*unreadable++
		}
	}
}

func (t *tail) readMore() error {
	if len(t.unread) > 2*maxLine {
		return fmt.Errorf("%s has a line longer than any record, so the gateway did not write it", t.path)
	}
	f, err := os.Open(t.path)
	if err != nil {
		return err
	}
	defer f.Close()
	size := min(t.offset, chunkSize)
	chunk := make([]byte, size, int(size)+len(t.unread))
	// A batch that failed is cut off again, so the file may have shrunk.
	n, err := f.ReadAt(chunk, t.offset-size)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	t.offset, t.unread = t.offset-size, append(chunk[:n], t.unread...)
	return nil
}

func timeOf(line []byte) (at time.Time, ok bool) {
	err := at.UnmarshalText(firstString(line, `"time":"`))
	return at, err == nil
}

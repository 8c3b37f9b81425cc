package audit

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// reader merges a directory's files by the time of their records, and remembers how far it has read each.
type reader struct {
	dir string
	// yield gets each record with its line, which it must not keep, or else an error.
	// Once it has returned false, the reader is stopped for good.
	yield   func(record Record, line []byte, err error) bool
	stopped bool
	cursors map[string]*cursor // by file name
}

// newReader starts each file at its offset, or at its beginning if it has none.
func newReader(dir string, offsets map[string]int64, yield func(Record, []byte, error) bool) *reader {
	r := &reader{dir: dir, yield: yield, cursors: make(map[string]*cursor, len(offsets))}
	for name, offset := range offsets {
		r.cursors[name] = &cursor{path: filepath.Join(dir, name), offset: offset, size: offset}
	}
	return r
}

func (r *reader) fail(err error) {
	r.stopped = r.stopped || !r.yield(Record{}, nil, err)
}

// cursor is a place in a file.
type cursor struct {
	path         string
	offset, size int64 // of the next unconsumed line; of the file when last seen
	line         int   // lines consumed
	time         time.Time

	// These are set only while the file is open.
	file  *os.File
	lines *scanner
	next  Record // decoded from the scanner's line
}

// readNew yields what has been written since it last ran. A file is opened only when the
// merge reaches its first record, so only chains that overlap in time are open together.
func (r *reader) readNew(ctx context.Context) {
	waiting := r.grownFiles(ctx)
	var open []*cursor
	defer func() {
		for _, c := range open {
			c.close()
		}
	}()
	byTime := func(a, b *cursor) int { return a.time.Compare(b.time) }
	slices.SortStableFunc(waiting, byTime)

	for len(open)+len(waiting) > 0 && !r.stopped && ctx.Err() == nil {
		var oldest *cursor
		if len(open) > 0 {
			oldest = slices.MinFunc(open, byTime)
		}
		if len(waiting) > 0 && (oldest == nil || waiting[0].time.Before(oldest.time)) {
			if r.open(waiting[0]) {
				open = append(open, waiting[0])
			}
			waiting = waiting[1:]
			continue
		}
		r.stopped = !r.yield(oldest.next, oldest.lines.Bytes(), nil)
		oldest.consume()
		if !r.peek(oldest) {
			open = slices.DeleteFunc(open, func(c *cursor) bool { return c == oldest })
		}
	}
}

// grownFiles returns a closed cursor, with the time of its next record, for each file that has one.
func (r *reader) grownFiles(ctx context.Context) (grown []*cursor) {
	entries, err := logFiles(r.dir)
	if err != nil {
		r.fail(err)
		return nil
	}
	known := r.cursors
	r.cursors = make(map[string]*cursor, len(entries))
	for _, entry := range entries {
		if r.stopped || ctx.Err() != nil {
			return nil
		}
		c := known[entry.Name()]
		if c == nil {
			c = &cursor{path: filepath.Join(r.dir, entry.Name())}
		}
		r.cursors[entry.Name()] = c
		info, err := os.Stat(c.path)
		if err != nil {
			r.failUnlessRemoved(err)
			continue
		}
		if info.Size() == c.size {
			continue
		}
		c.size = info.Size()
		if c.size > c.offset && r.open(c) {
			c.close()
			grown = append(grown, c)
		}
	}
	return grown
}

func (r *reader) failUnlessRemoved(err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		r.fail(err)
	}
}

// open reports whether c has a next record, and leaves it open if so.
func (r *reader) open(c *cursor) bool {
	f, err := os.Open(c.path)
	if err != nil {
		r.failUnlessRemoved(err)
		return false
	}
	c.file = f
	c.lines = newScanner(io.NewSectionReader(f, c.offset, c.size-c.offset), make([]byte, min(c.size-c.offset+1, 32<<10)))
	return r.peek(c)
}

// peek decodes c's next record without consuming it, or closes c and returns false.
func (r *reader) peek(c *cursor) bool {
	for !r.stopped && c.lines.Scan() {
		next, err := parseRecord(c.lines.Bytes())
		if err == nil {
			c.next, c.time = next, next.Time
			return true
		}
		c.consume()
		r.fail(errorAt(c.path, c.line, err))
	}
	if err := c.lines.Err(); err != nil {
		r.fail(errorAt(c.path, c.line+1, err))
	}
	c.close()
	return false
}

func (c *cursor) consume() {
	c.offset += int64(len(c.lines.Bytes())) + 1
	c.line++
}

func (c *cursor) close() {
	_ = c.file.Close() // It was only read.
	c.file, c.lines, c.next = nil, nil, Record{}
}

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

// Reader merges a directory's files by the time of their records, of type R, and
// remembers how far it has read each.
type Reader[R any] struct {
	Dir    string
	Decode func(line []byte) (R, time.Time, error)
	// Yield gets each record with its line, which it must not keep, or else an error.
	// Once it has returned false, the reader is stopped for good.
	Yield func(record R, line []byte, err error) bool

	stopped bool
	cursors map[string]*cursor[R]
}

// Stopped reports whether Yield has returned false.
func (r *Reader[R]) Stopped() bool { return r.stopped }

// SkipTo has the reader start at an offset in each file, by name.
func (r *Reader[R]) SkipTo(offsets map[string]int64) {
	r.cursors = make(map[string]*cursor[R], len(offsets))
	for name, offset := range offsets {
		r.cursors[name] = &cursor[R]{path: filepath.Join(r.Dir, name), offset: offset, size: offset}
	}
}

// Offsets yields how far each file has been read, if at all.
func (r *Reader[R]) Offsets(yield func(name string, offset int64) bool) {
	for name, c := range r.cursors {
		if c.offset > 0 && !yield(name, c.offset) {
			return
		}
	}
}

func (r *Reader[R]) fail(err error) {
	var none R
	r.stopped = r.stopped || !r.Yield(none, nil, err)
}

// cursor is a place in a file.
type cursor[R any] struct {
	path         string
	offset, size int64 // of the next unconsumed line; of the file when last seen
	line         int   // lines consumed
	time         time.Time

	// These are set only while the file is open.
	file  *os.File
	lines *Scanner
	next  R // decoded from the scanner's line
}

// ReadNew yields what has been written since it last ran. A file is opened only when the
// merge reaches its first record, so only chains that overlap in time are open together.
func (r *Reader[R]) ReadNew(ctx context.Context) {
	waiting := r.grownFiles(ctx)
	var open []*cursor[R]
	defer func() {
		for _, c := range open {
			c.close()
		}
	}()
	byTime := func(a, b *cursor[R]) int { return a.time.Compare(b.time) }
	slices.SortStableFunc(waiting, byTime)

	for len(open)+len(waiting) > 0 && !r.stopped && ctx.Err() == nil {
		var oldest *cursor[R]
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
		r.stopped = !r.Yield(oldest.next, oldest.lines.Bytes(), nil)
		oldest.consume()
		if !r.peek(oldest) {
			open = slices.DeleteFunc(open, func(c *cursor[R]) bool { return c == oldest })
		}
	}
}

// grownFiles returns a closed cursor, with the time of its next record, for each file that has one.
func (r *Reader[R]) grownFiles(ctx context.Context) (grown []*cursor[R]) {
	entries, err := Files(r.Dir)
	if err != nil {
		r.fail(err)
		return nil
	}
	known := r.cursors
	r.cursors = make(map[string]*cursor[R], len(entries))
	for _, entry := range entries {
		if r.stopped || ctx.Err() != nil {
			return nil
		}
		c := known[entry.Name()]
		if c == nil {
			c = &cursor[R]{path: filepath.Join(r.Dir, entry.Name())}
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
		if c.size = info.Size(); c.size > c.offset && r.open(c) {
			c.close()
			grown = append(grown, c)
		}
	}
	return grown
}

func (r *Reader[R]) failUnlessRemoved(err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		r.fail(err)
	}
}

// open reports whether c has a next record, and leaves it open if so.
func (r *Reader[R]) open(c *cursor[R]) bool {
	f, err := os.Open(c.path)
	if err != nil {
		r.failUnlessRemoved(err)
		return false
	}
	c.file = f
	c.lines = NewScanner(io.NewSectionReader(f, c.offset, c.size-c.offset), make([]byte, min(c.size-c.offset+1, 32<<10)))
	return r.peek(c)
}

// peek decodes c's next record without consuming it, or closes c and returns false.
func (r *Reader[R]) peek(c *cursor[R]) bool {
	for !r.stopped && c.lines.Scan() {
		next, at, err := r.Decode(c.lines.Bytes())
		if err == nil {
			c.next, c.time = next, at
			return true
		}
		c.consume()
		r.fail(ErrorAt(c.path, c.line, err))
	}
	if err := c.lines.Err(); err != nil {
		r.fail(ErrorAt(c.path, c.line+1, err))
	}
	c.close()
	return false
}

func (c *cursor[R]) consume() {
	c.offset += int64(len(c.lines.Bytes())) + 1
	c.line++
}

func (c *cursor[R]) close() {
	_ = c.file.Close() // It was only read.
	var none R
	c.file, c.lines, c.next = nil, nil, none
}

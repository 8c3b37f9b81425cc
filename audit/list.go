package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

const pollEvery = 200 * time.Millisecond

// Filter selects records. A zero field selects all.
type Filter struct {
	Agent    string
	Since    time.Time // inclusive
	Decision Decision
}

func (f Filter) matches(r *Record) bool {
	return (f.Agent == "" || r.Principal != nil && r.Principal.AgentID == f.Agent) &&
		(f.Decision == "" || r.Decision == f.Decision) &&
		!r.Time.Before(f.Since)
}

// Entry is a record as it was read.
type Entry struct {
	Record
	// Line is the stored line, without its newline. The caller may keep it.
	Line []byte
}

// List yields the matching records of every chain in dir, oldest first. It does not
// verify them. An unreadable line or file yields an error, and the caller may go on.
// When ctx ends first, the last thing yielded is its error.
func List(ctx context.Context, dir string, f Filter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r := &reader{dir: dir, filter: f, yield: yield}
		if r.readNew(ctx); ctx.Err() != nil {
			r.emit(Entry{}, ctx.Err())
		}
	}
}

// Follow is List, and then yields new records of all chains, new chains included.
// It ends, without an error, when ctx does.
func Follow(ctx context.Context, dir string, f Filter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r := &reader{dir: dir, filter: f, yield: yield}
		for r.readNew(ctx); !r.stopped; r.readNew(ctx) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pollEvery):
			}
		}
	}
}

// reader merges files by time, and remembers how far it has read each.
type reader struct {
	dir     string
	filter  Filter
	yield   func(Entry, error) bool
	stopped bool
	cursors map[string]*cursor
}

// cursor is a place in a file.
type cursor struct {
	path         string
	offset, size int64 // of the next unconsumed line; of the file when last seen
	line         int   // lines consumed
	time         time.Time

	// These are set only while the file is open.
	file  *os.File
	lines *lineScanner
	next  *Entry // its Line is the scanner's
}

func (r *reader) emit(e Entry, err error) {
	r.stopped = r.stopped || !r.yield(e, err)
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
		if e := oldest.next; r.filter.matches(&e.Record) {
			r.emit(Entry{e.Record, bytes.Clone(e.Line)}, nil)
		}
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
		r.emit(Entry{}, err)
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
			r.emitUnlessRemoved(err)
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

func (r *reader) emitUnlessRemoved(err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		r.emit(Entry{}, err)
	}
}

// open reports whether c has a next record, and leaves it open if so.
func (r *reader) open(c *cursor) bool {
	f, err := os.Open(c.path)
	if err != nil {
		r.emitUnlessRemoved(err)
		return false
	}
	c.file, c.next = f, new(Entry)
	c.lines = newLineScanner(io.NewSectionReader(f, c.offset, c.size-c.offset), make([]byte, min(c.size-c.offset+1, 32<<10)))
	return r.peek(c)
}

// peek decodes c's next record without consuming it, or closes c and returns false.
func (r *reader) peek(c *cursor) bool {
	for !r.stopped && c.lines.Scan() {
		*c.next = Entry{Line: c.lines.Bytes()}
		err := decode(c.next.Line, &c.next.Record)
		if err == nil {
			c.time = c.next.Time
			return true
		}
		c.consume()
		r.emit(Entry{}, errorAt(c.path, c.line, err))
	}
	if err := c.lines.Err(); err != nil {
		r.emit(Entry{}, errorAt(c.path, c.line+1, err))
	}
	c.close()
	return false
}

func (c *cursor) consume() {
	c.offset += int64(len(c.next.Line)) + 1
	c.line++
}

func (c *cursor) close() {
	_ = c.file.Close() // It was only read.
	c.file, c.lines, c.next = nil, nil, nil
}

func decode(line []byte, r *Record) error {
	err := json.Unmarshal(line, r)
	switch {
	case r.SchemaVersion > formatVersion:
		return fmt.Errorf("the record has schema_version %d; read it with a newer gateway", r.SchemaVersion)
	case err != nil || r.SchemaVersion < 1:
		return errNotARecord
	}
	return nil
}

package audit

import (
	"bytes"
	"context"
	"iter"
	"time"
)

const pollEvery = 200 * time.Millisecond

// Filter selects records. A zero field selects all.
type Filter struct {
	Agent    string
	Since    time.Time // inclusive
	Decision Decision
	// Only, unless nil, has the last word on each record.
	Only interface{ Selects(*Record) bool }
}

// Matches reports whether the filter selects the record.
func (f Filter) Matches(r *Record) bool {
	return (f.Agent == "" || r.Principal != nil && r.Principal.AgentID == f.Agent) &&
		(f.Decision == "" || r.Decision == f.Decision) &&
		!r.Time.Before(f.Since) && (f.Only == nil || f.Only.Selects(r))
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
		r := filteredReader(dir, f, yield)
		r.readNew(ctx)
		if ctx.Err() != nil && !r.stopped {
			yield(Entry{}, ctx.Err())
		}
	}
}

// Follow is List, and then yields new records of all chains, new chains included.
// It ends, without an error, when ctx does.
func Follow(ctx context.Context, dir string, f Filter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r := filteredReader(dir, f, yield)
		for {
			r.readNew(ctx)
			if r.stopped {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(pollEvery):
			}
		}
	}
}

func filteredReader(dir string, f Filter, yield func(Entry, error) bool) *reader {
	return newReader(dir, nil, func(r Record, line []byte, err error) bool {
		if err == nil && !f.Matches(&r) {
			return true
		}
		return yield(Entry{r, bytes.Clone(line)}, err)
	})
}

// ReadOn calls visit, oldest first and until it returns false, for the records that lie
// past an offset in each file, and moves the offsets, which are keyed by file name. It
// passes over what it cannot read, which Verify reports.
func ReadOn(ctx context.Context, dir string, offsets map[string]int64, visit func(Record) bool) {
	r := newReader(dir, offsets, func(record Record, _ []byte, err error) bool { return err != nil || visit(record) })
	r.readNew(ctx)
	for name, c := range r.cursors {
		if c.offset > 0 {
			offsets[name] = c.offset
		}
	}
}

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
}

// Matches reports whether the filter selects the record. With [Parse], it filters
// records that come from elsewhere than a directory, such as the gateway's standard output.
func (f Filter) Matches(r *Record) bool {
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
		r := newReader(dir, f, yield)
		if r.ReadNew(ctx); ctx.Err() != nil && !r.Stopped() {
			yield(Entry{}, ctx.Err())
		}
	}
}

// Follow is List, and then yields new records of all chains, new chains included.
// It ends, without an error, when ctx does.
func Follow(ctx context.Context, dir string, f Filter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r := newReader(dir, f, yield)
		for r.ReadNew(ctx); !r.Stopped(); r.ReadNew(ctx) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pollEvery):
			}
		}
	}
}

func newReader(dir string, f Filter, yield func(Entry, error) bool) *Reader[Record] {
	return &Reader[Record]{
		Dir: dir,
		Decode: func(line []byte) (Record, time.Time, error) {
			r, err := Parse(line)
			return r, r.Time, err
		},
		Yield: func(r Record, line []byte, err error) bool {
			return err == nil && !f.Matches(&r) || yield(Entry{r, bytes.Clone(line)}, err)
		},
	}
}

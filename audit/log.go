package audit

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/disk"
)

const (
	flushEvery = 250 * time.Millisecond
	flushAt    = 256 << 10 // bytes waiting
	maxBacklog = 8 << 20
	// refusalBacklog is the backlog past which refusals are only counted, so that a slow disk has room for calls that pass.
	refusalBacklog = maxBacklog * 3 / 4
	// linkSize is about what the chain's fields add to a line.
	linkSize = 120
	// outcomeReserve is further room for the outcomes of writes, which a flood must not displace.
	outcomeReserve = 4 << 20

	defaultUnauthenticatedPerSecond = 20
	defaultRotateSize               = 64 << 20
	defaultRotateAge                = 24 * time.Hour
)

var (
	errClosed  = errors.New("the audit log is closed")
	errBacklog = errors.New("the audit log cannot be written as fast as records arrive; check its disk")

	lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
)

// Options adjust a [Log]. The zero value is valid.
type Options struct {
	// UnauthenticatedPerSecond is how many unauthenticated refusals a second get a
	// record of their own. Zero means 20.
	UnauthenticatedPerSecond int
	// Now is the clock, time.Now by default. It is called from several goroutines.
	Now func() time.Time
	// Space measures the log's disk after each write. The default is disk.SpaceOf.
	Space func(dir string) disk.Space
	// OnFailure is called once for each spell in which the log cannot be written.
	// Writing waits for it, so it must return promptly and not call Commit or Close.
	OnFailure func(error)

	// The chain goes on in a new file once one has RotateSize bytes, or is
	// RotateAge old. Zero means 64 MiB and 24 hours.
	RotateSize int64
	RotateAge  time.Duration

	// KeepHead, if set, is given the chain's head once a second if it has moved, and at Close.
	KeepHead func(context.Context, Head) error
	// Directory is put in each head, to tell this log from others whose heads are kept in the same place.
	Directory string
	// OnHeads is told how each attempt to keep a head went. A failed one is
	// tried again, and stops no record.
	OnHeads func(error)
}

// Log writes one process's records. It is safe for concurrent use.
type Log struct {
	opts    Options
	writer  *writer
	heads   *headQueue
	wake    chan struct{}
	stopped chan struct{}

	mu       sync.Mutex // never held during I/O
	pending  *batch
	inFlight int // bytes that the writer has taken and may give back
	encoded  []byte
	space    disk.Space
	callers  map[string]*caller // by agent, and strangers under ""
	dropped  int                // records that found no room, and that no record mentions yet
	failure  error              // why the last attempt to write failed
	cause    error              // why the first of a spell of such attempts failed
	openFile string
	closed   bool
	closeErr error
}

// Open starts a new chain in dir, which it makes if need be. The chain's file appears
// with its first record. The key has at least 16 bytes.
func Open(dir string, key []byte, opts Options) (*Log, error) {
	return open(dir, key, opts, createFile)
}

func open(dir string, key []byte, opts Options, create func(string) (file, error)) (*Log, error) {
	chainer, err := newChainer(key)
	if err != nil {
		return nil, err
	}
	dir = filepath.Clean(dir)
	if err := prepareDir(dir); err != nil {
		return nil, unwritable(err)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Space == nil {
		opts.Space = disk.SpaceOf
	}
	opts.UnauthenticatedPerSecond = cmp.Or(opts.UnauthenticatedPerSecond, defaultUnauthenticatedPerSecond)
	l := &Log{
		opts: opts,
		writer: &writer{
			dir: dir, now: opts.Now, create: create, chainer: chainer, out: bufio.NewWriterSize(nil, 64<<10),
			rotateSize: cmp.Or(opts.RotateSize, defaultRotateSize), rotateAge: cmp.Or(opts.RotateAge, defaultRotateAge),
		},
		heads:   startHeadQueue(opts, chainer.signer),
		wake:    make(chan struct{}, 1),
		stopped: make(chan struct{}),
		pending: new(batch),
		space:   opts.Space(dir),
		callers: map[string]*caller{},
	}
	go l.run()
	return l, nil
}

// prepareDir finds an unusable directory at start-up rather than at the first call.
func prepareDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func unwritable(cause error) error {
	return fmt.Errorf("the audit log cannot be written; check its directory and free space: %w", cause)
}

// Append buffers r, which reaches the disk within a second. While the log cannot be
// written it fails, but still keeps r for later if there is room.
func (l *Log) Append(r Record) error {
	if err := l.keep(r); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// keep buffers r, and fails only if it cannot.
func (l *Log) keep(r Record) error {
	r = bounded(r)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return errClosed
	}
	if !l.hasRoom(isOutcomeOfWrite(r)) {
		l.dropped++
		return l.errLocked()
	}
	size, err := l.enqueue(r)
	l.chargeCall(&r, size)
	return err
}

// Commit returns once the records, and all appended before them, are fsynced.
// Concurrent callers share an fsync. If it fails, none of the records is kept.
func (l *Log) Commit(records ...Record) error {
	kept := make([]Record, len(records))
	for i, r := range records {
		kept[i] = bounded(r)
	}
	result, err := l.enqueueCommit(kept)
	if err != nil {
		return err
	}
	l.wakeWriter()
	return <-result
}

func (l *Log) enqueueCommit(records []Record) (<-chan error, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.errLocked(); err != nil {
		return nil, err
	}
	b := l.pending
	start := b.lines.Len()
	size, err := l.enqueue(records...)
	if err != nil {
		return nil, err
	}
	if len(records) > 0 {
		l.chargeCall(&records[0], size)
	}
	result := make(chan error, 1)
	b.commits = append(b.commits, commit{start, b.lines.Len(), result})
	return result, nil
}

// Err says why the log cannot be written, or is nil while it can.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.errLocked()
}

// Close writes what is buffered and stops the log. An error means that records were lost.
func (l *Log) Close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.wakeWriter()
	<-l.stopped
	return l.closeErr
}

func (l *Log) errLocked() error {
	switch {
	case l.closed:
		return errClosed
	case l.failure == nil && !l.hasRoom(false):
		return errBacklog
	}
	return l.failure
}

func isOutcomeOfWrite(r Record) bool {
	return r.Write && r.Phase != "" && r.Phase != Running
}

func (l *Log) backlog() int { return l.inFlight + l.pending.lines.Len() }

func (l *Log) hasRoom(useReserve bool) bool {
	backlog := l.backlog()
	return backlog < maxBacklog || useReserve && backlog < maxBacklog+outcomeReserve
}

// enqueue adds all of the records or none, and returns the room that they will take on disk.
// It stamps them under the lock, so that a chain's order is its order in time.
func (l *Log) enqueue(records ...Record) (size int64, err error) {
	lines := &l.pending.lines
	start := lines.Len()
	for _, r := range records {
		r.Time = l.opts.Now().UTC()
		if l.encoded, err = encode(&r, l.encoded[:0]); err != nil {
			lines.Truncate(start)
			return 0, fmt.Errorf("encoding an audit record: %w", err)
		}
		lines.Write(append(appendPrintable(lines.AvailableBuffer(), l.encoded), '\n'))
	}
	if lines.Len() >= flushAt && l.failure == nil {
		l.wakeWriter()
	}
	return int64(lines.Len() - start + linkSize*len(records)), nil
}

func (l *Log) wakeWriter() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

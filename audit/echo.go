package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	echoEvery = 500 * time.Millisecond
	// echoPatience is how long a write may take before it is reported, and how long Close waits.
	echoPatience = 3 * time.Second
)

var errStalled = fmt.Errorf("its reader has taken nothing for %s", echoPatience)

// Echo copies new records from the log's files to a writer. The files are its
// buffer, so a slow reader holds up no call and misses nothing.
type Echo struct {
	to      io.Writer
	report  func(error)
	closing chan struct{}
	giveUp  context.CancelFunc
	done    chan struct{}
}

// StartEcho copies to w, line for line, what any process adds to dir from now on. report
// is told when a write fails or stalls, and is given nil for each that succeeds.
func StartEcho(dir string, w io.Writer, report func(error)) (*Echo, error) {
	entries, err := logFiles(dir)
	if err != nil {
		return nil, err
	}
	ends := map[string]int64{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			ends[entry.Name()] = info.Size()
		}
	}
	ctx, giveUp := context.WithCancel(context.Background())
	e := &Echo{to: w, report: report, closing: make(chan struct{}), giveUp: giveUp, done: make(chan struct{})}
	r := newReader(dir, ends, func(_ Record, line []byte, err error) bool {
		if err != nil {
			report(err)
			return true
		}
		return e.write(ctx, append(slices.Clip(line), '\n'))
	})
	go func() {
		defer close(e.done)
		for last := false; !last && !r.stopped; {
			select {
			case <-e.closing:
				last = true
			case <-time.After(echoEvery):
			}
			r.readNew(ctx)
		}
	}()
	return e, nil
}

// write tries until the whole line is written, since a named pipe can get a new reader and a disk more room.
func (e *Echo) write(ctx context.Context, line []byte) bool {
	for {
		watchdog := time.AfterFunc(echoPatience, func() { e.report(errStalled) })
		n, err := e.to.Write(line)
		watchdog.Stop()
		e.report(err)
		if err == nil {
			return true
		}
		line = line[n:]
		select {
		case <-ctx.Done():
			return false
		case <-time.After(echoEvery):
		}
	}
}

// Close copies what is left, and fails if that takes more than three seconds. Close the [Log] first.
func (e *Echo) Close() error {
	defer e.giveUp()
	close(e.closing)
	select {
	case <-e.done:
		return nil
	case <-time.After(echoPatience):
		return errors.New("the reader did not take the last audit records; they are in the log's files")
	}
}

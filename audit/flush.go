package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"
)

// batch is the records that share one fsync, encoded but not yet chained.
type batch struct {
	lines   bytes.Buffer
	commits []commit
}

// commit is a caller of Commit who waits, and the place of its records in a batch.
type commit struct {
	start, end int
	result     chan<- error
}

// keepAppended removes the records of Commit, and everything from end on.
func (b *batch) keepAppended(end int) {
	lines := b.lines.Bytes()
	kept, from := 0, 0
	for _, c := range b.commits {
		kept += copy(lines[kept:], lines[from:c.start])
		from = c.end
	}
	b.lines.Truncate(kept + copy(lines[kept:], lines[from:end]))
	b.commits = nil
}

// add puts the records of later after those of b.
func (b *batch) add(later *batch) {
	offset := b.lines.Len()
	b.lines.Write(later.lines.Bytes())
	for _, c := range later.commits {
		b.commits = append(b.commits, commit{offset + c.start, offset + c.end, c.result})
	}
}

// emptied returns a batch to fill next, letting go of the memory of a burst.
func (b *batch) emptied() *batch {
	if b.lines.Cap() > 4*flushAt {
		return new(batch)
	}
	b.lines.Reset()
	b.commits = nil
	return b
}

// run is the only goroutine that touches the disk.
func (l *Log) run() {
	defer close(l.stopped)
	defer l.heads.close()
	ticks := time.Tick(flushEvery)
	spare := new(batch)
	for {
		select {
		case <-ticks:
		case <-l.wake:
		}
		a := l.take(spare)
		err := l.writer.write(a.lines.Bytes())
		if err != nil {
			err = unwritable(err)
		}
		l.heads.note(l.writer.head)
		commits := a.commits
		spare = l.finish(a, err)
		if failure := cmp.Or(err, a.gap); failure != nil && !a.wasFailing && l.opts.OnFailure != nil {
			l.opts.OnFailure(failure)
		}
		for _, c := range commits {
			c.result <- err
		}
		if a.final {
			if err != nil && !a.wasFailing {
				// A removed file needs only a second attempt, and there is no later tick.
				a = l.take(spare)
				if l.writer.write(a.lines.Bytes()) == nil {
					err = nil
					l.heads.note(l.writer.head)
				}
			}
			l.closeErr = errors.Join(err, l.writer.close())
			return
		}
	}
}

// attempt is a batch that is being written, and the state of the log when the writing began.
type attempt struct {
	*batch
	gap        error // why calls have been refused, if they have
	gapRecord  int   // where the record that says so begins, or else the batch's end
	dropped    int
	wasFailing bool
	final      bool
}

// take hands the pending records to the writer, and makes spare the pending batch.
func (l *Log) take(spare *batch) attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recordCounts()
	a := attempt{
		batch: l.pending, gap: l.cause, gapRecord: l.pending.lines.Len(),
		dropped: l.dropped, wasFailing: l.failure != nil, final: l.closed,
	}
	if a.gap == nil && a.dropped > 0 {
		a.gap = errBacklog
	}
	if a.gap != nil {
		// Writing this record is also the test of whether writing works again.
		_, _ = l.enqueue(bounded(Record{ // Only a clock past the year 9999 fails here.
			Decision: Allow, Door: Operator, Action: "audit.resume",
			Detail: fmt.Sprintf("%d records were dropped after this failure: %v", a.dropped, a.gap),
		}))
	}
	l.pending, l.inFlight = spare, a.lines.Len()
	return a
}

// finish takes in the result of writing a, and returns an empty batch.
func (l *Log) finish(a attempt, err error) *batch {
	if err != nil {
		a.keepAppended(a.gapRecord)
	}
	space := l.opts.Space(l.writer.dir)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noteSpace(space)
	l.inFlight, l.failure, l.openFile = 0, err, l.writer.openName()
	if err == nil {
		l.cause, l.dropped = nil, l.dropped-a.dropped
		return a.emptied()
	}
	l.cause = cmp.Or(l.cause, err)
	later := l.pending
	a.add(later)
	l.pending = a.batch
	return later.emptied()
}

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
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	spare := new(batch)
	for {
		select {
		case <-ticker.C:
		case <-l.wake:
		}
		f := l.take(spare)
		err := l.writer.write(f.lines.Bytes())
		if err != nil {
			err = unwritable(err)
		}
		l.heads.note(l.writer.head)
		commits := f.commits
		spare = l.settle(f, err)
		if failure := cmp.Or(err, f.gap); failure != nil && !f.wasFailing && l.opts.OnFailure != nil {
			l.opts.OnFailure(failure)
		}
		for _, c := range commits {
			c.result <- err
		}
		if f.final {
			if err != nil && !f.wasFailing {
				// A removed file needs only a second attempt, and there is no later tick.
				f = l.take(spare)
				if l.writer.write(f.lines.Bytes()) == nil {
					err = nil
					l.heads.note(l.writer.head)
				}
			}
			l.closeErr = errors.Join(err, l.writer.close())
			return
		}
	}
}

// flight is a batch on its way to disk, and the state of the log when it left.
type flight struct {
	*batch
	gap        error // why calls have been refused, if they have
	gapRecord  int   // where the record that says so begins, or else the batch's end
	dropped    int
	wasFailing bool
	final      bool
}

// take hands the pending records to the writer, and makes spare the pending batch.
func (l *Log) take(spare *batch) flight {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recordCounts()
	f := flight{
		batch: l.pending, gap: l.cause, gapRecord: l.pending.lines.Len(),
		dropped: l.dropped, wasFailing: l.failure != nil, final: l.closed,
	}
	if f.gap == nil && f.dropped > 0 {
		f.gap = errBacklog
	}
	if f.gap != nil {
		// Writing this record is also the test of whether writing works again.
		_, _ = l.enqueue(bounded(Record{ // Only a clock past the year 9999 fails here.
			Decision: Allow, Door: Operator, Action: "audit.resume",
			Detail: fmt.Sprintf("%d records were dropped after this failure: %v", f.dropped, f.gap),
		}))
	}
	l.pending, l.inFlight = spare, f.lines.Len()
	return f
}

// settle takes in the result of writing f, and returns an empty batch.
func (l *Log) settle(f flight, err error) *batch {
	if err != nil {
		f.keepAppended(f.gapRecord)
	}
	space := l.opts.Space(l.writer.dir)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noteSpace(space)
	l.inFlight, l.failure, l.openFile = 0, err, l.writer.openName()
	if err == nil {
		l.cause, l.dropped = nil, l.dropped-f.dropped
		return f.emptied()
	}
	l.cause = cmp.Or(l.cause, err)
	later := l.pending
	f.add(later)
	l.pending = f.batch
	return later.emptied()
}

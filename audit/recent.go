package audit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"
)

const (
	// scanBytes bounds the work of one page, however few records match.
	scanBytes = 8 << 20
	// clockSlack allows for a file system whose clock is behind the gateway's.
	clockSlack = time.Minute
)

// Page is a stretch of the log, newest first.
type Page struct {
	Records []Record
	// Older is the before of the next page, or zero if the log has no more.
	Older time.Time
	// Unreadable counts the lines that were passed over because they are not records.
	Unreadable int
}

// Recent returns the newest matching records of every chain in dir from before that
// time, or from any time if it is zero. It ends after limit records and those of the
// same instant, or earlier once it has searched 8 MiB. It does not verify them, and it
// finds its place by time, so it can miss records written after the clock was set back.
func Recent(ctx context.Context, dir string, f Filter, before time.Time, limit int) (Page, error) {
	queue, err := tailsOf(dir, f.Since)
	if err != nil {
		return Page{}, err
	}
	var page Page
	var reached time.Time
	for scanned := 0; len(queue) > 0; {
		newest := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		var err error
		switch {
		case newest.time.Before(f.Since):
			return page, nil
		case newest.line == nil:
			err = cmp.Or(ctx.Err(), newest.seek(before))
		case (len(page.Records) >= limit || scanned >= scanBytes) && newest.time.Before(reached):
			page.Older = reached
			return page, nil
		default:
			reached = newest.time
			scanned += len(newest.line)
			page.add(newest.line, f)
		}
		if err == nil {
			err = newest.back(&page.Unreadable)
		}
		if err == nil && newest.line != nil {
			place, _ := slices.BinarySearchFunc(queue, newest, byTime)
			queue = slices.Insert(queue, place, newest)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Page{}, fmt.Errorf("reading the audit log: %w", err)
		}
	}
	return page, nil
}

func byTime(a, b *tail) int { return a.time.Compare(b.time) }

// tailsOf returns the files that may hold records from since on, in the order of their last write.
func tailsOf(dir string, since time.Time) (tails []*tail, err error) {
	entries, err := logFiles(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if latest := info.ModTime().Add(clockSlack); !latest.Before(since) {
			tails = append(tails, &tail{path: filepath.Join(dir, entry.Name()), offset: info.Size(), time: latest})
		}
	}
	slices.SortFunc(tails, byTime)
	return tails, err
}

// add decodes only a line that may match, which is what keeps a search quick.
func (p *Page) add(line []byte, f Filter) {
	if f.Decision != "" && string(firstString(line, `"decision":"`)) != string(f.Decision) ||
		f.Agent != "" && string(firstString(line, `"effective_agent_id":"`)) != f.Agent {
		return
	}
	if r, err := parseRecord(line); err != nil {
		p.Unreadable++
	} else if f.Matches(&r) {
		p.Records = append(p.Records, r)
	}
}

// firstString returns the text after the first opening, up to a quote. The log writes
// a record's own fields ahead of its parameters, and escapes the quotes within strings.
func firstString(line []byte, opening string) []byte {
	_, rest, _ := bytes.Cut(line, []byte(opening))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return value
}

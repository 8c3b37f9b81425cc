package audit

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/internal/disk"
)

// This file keeps any one caller from filling the disk.

const (
	// An agent that has more refusals than this in a minute, or more bytes of their records, is paused.
	refusalsPerMinute     = 1000
	refusalBytesPerMinute = 8 << 20
	// floodSeconds is how many seconds' worth of strangers' records an hour may have.
	floodSeconds = 60

	// While the disk is low, a caller may use these fractions of its low mark, once.
	refusalShare = 64
	callShare    = 4
	// An agent past its callShare may use this fraction in a minute, of what is free above half of the low mark.
	trickleShare = 4096
	// countsPerDoubling is how many counts a caller gets on a low disk before they come half as often.
	// An endless loop therefore takes room in proportion to the logarithm of its length.
	countsPerDoubling = 64
)

// caller is what one agent, or all strangers (callers without a good token) together, have put in the log lately.
type caller struct {
	site      string
	principal *Principal // nil for strangers

	second, minute, hour window
	// paused is set for the rest of the minute in which an agent had too many refusals.
	paused bool
	// whileLow is what the caller has written since the disk became low.
	whileLow struct {
		refusalBytes, callBytes, counts int64
		// debt is what the caller has written past its callShare, less the trickle until paidUntil.
		debt      float64
		paidUntil time.Time
	}

	// counted holds the refusals that have no record of their own, until countsDue.
	counted   map[outcome]int
	countsDue time.Time
}

// window is a span of time that begins with the first use after the last one has ended.
type window struct {
	ends         time.Time
	refusals     int
	refusalBytes int64
}

// advance reports whether it began a new window.
func (w *window) advance(now time.Time, length time.Duration) bool {
	if now.Before(w.ends) {
		return false
	}
	*w = window{ends: now.Add(length)}
	return true
}

func (w *window) tooManyRefusals() bool {
	return w.refusals > refusalsPerMinute || w.refusalBytes > refusalBytesPerMinute
}

// outcome is what the refusals in one count have in common.
type outcome struct {
	decision Decision
	reason   string
	status   int
}

// callerOf finds the caller of a record, with its minute brought up to date.
func (l *Log) callerOf(r *Record, now time.Time) *caller {
	var agent string
	if r.Principal != nil {
		agent = r.Principal.AgentID
	}
	c := l.callers[agent]
	if c == nil {
		c = &caller{counted: map[outcome]int{}}
		l.callers[agent] = c
	}
	c.site, c.principal = r.Site, r.Principal
	if c.minute.advance(now, time.Minute) {
		c.paused = false
	}
	return c
}

// AppendCall is Append for the records of one call, of which a batch has several. If the call was
// refused or held, and its caller has had too many such records, they are only counted: a later
// record with a Count stands for them. The first result says so. An operator's call is never only counted.
// Unlike Append, it fails only if the call is neither kept nor counted.
func (l *Log) AppendCall(records ...Record) (counted bool, err error) {
	if first := &records[0]; first.Decision == Allow || first.Operator != "" {
		for _, r := range records {
			err = cmp.Or(err, l.keep(r))
		}
		return false, err
	}
	if l.countIfPaused(records) {
		return true, nil
	}
	kept := make([]Record, len(records))
	for i, r := range records {
		if r.Principal == nil {
			r.Route = boundedText(r.Route, maxName)
		}
		kept[i] = bounded(r)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return false, errClosed
	}
	return l.refuse(kept)
}

// countIfPaused spares an agent that loops the redaction of records that would only be counted.
func (l *Log) countIfPaused(records []Record) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.opts.Now()
	c := l.callerOf(&records[0], now)
	if l.closed || c.principal == nil || !c.paused {
		return false
	}
	c.count(records, now)
	c.minute.refusals++
	return true
}

func (l *Log) refuse(records []Record) (counted bool, err error) {
	now := l.opts.Now()
	c := l.callerOf(&records[0], now)
	counted = !l.takeRoomForRefusal(c, now)
	if counted {
		c.count(records, now)
	} else {
		var size int64
		size, err = l.enqueue(records...)
		c.minute.refusalBytes += size
		if l.space.Low() {
			c.whileLow.refusalBytes += size
		}
	}
	c.minute.refusals++
	// A fault of the site or the gateway is no reason to keep the agent out once it has passed.
	if c.minute.tooManyRefusals() && records[0].Status < http.StatusInternalServerError {
		c.paused = true
	}
	return counted, err
}

// takeRoomForRefusal reports whether the caller's next refusal gets records of its own.
func (l *Log) takeRoomForRefusal(c *caller, now time.Time) bool {
	usedShare := l.space.Low() && c.whileLow.refusalBytes >= l.space.LowMark()/refusalShare
	if usedShare || l.backlog() >= refusalBacklog {
		return false
	}
	if c.principal != nil {
		return !c.paused && !c.minute.tooManyRefusals()
	}
	c.second.advance(now, time.Second)
	c.hour.advance(now, time.Hour)
	if rate := l.opts.UnauthenticatedPerSecond; c.second.refusals >= rate || c.hour.refusals/floodSeconds >= rate {
		return false
	}
	c.second.refusals++
	c.hour.refusals++
	return true
}

// chargeCall notes the size of a record that is no refusal. That matters only on a low disk.
func (l *Log) chargeCall(r *Record, size int64) {
	if !l.space.Low() || r.Principal == nil || r.Operator != "" {
		return
	}
	now := l.opts.Now()
	c := l.callerOf(r, now)
	c.whileLow.callBytes += size
	if c.whileLow.callBytes > l.space.LowMark()/callShare {
		l.payDebt(c, now)
		c.whileLow.debt += float64(size)
	}
}

// payDebt takes the trickle of the time that has passed off a caller's debt, and returns that of one minute.
func (l *Log) payDebt(c *caller, now time.Time) (trickle float64) {
	trickle = float64(max(l.space.Free-l.space.LowMark()/2, 0)) / trickleShare
	c.whileLow.debt = max(c.whileLow.debt-trickle*now.Sub(c.whileLow.paidUntil).Minutes(), 0)
	c.whileLow.paidUntil = now
	return trickle
}

// Pause says how long an agent's calls must at least be refused, and why, because it has put too much in the log.
func (l *Log) Pause(agent string) (wait time.Duration, why string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.callers[agent]
	if c == nil {
		return 0, ""
	}
	now := l.opts.Now()
	trickle := l.payDebt(c, now)
	switch {
	case c.whileLow.debt > trickle:
		return time.Minute, "the audit log's disk is nearly full, and the agent has used its share"
	case !c.paused || !now.Before(c.minute.ends):
		return 0, ""
	case c.minute.refusalBytes > refusalBytesPerMinute:
		return c.minute.ends.Sub(now), "its refusals took more than 8 MiB of the audit log in a minute"
	}
	return c.minute.ends.Sub(now), "it was refused more than 1,000 times in a minute"
}

func (c *caller) count(records []Record, now time.Time) {
	if len(c.counted) == 0 {
		const mostDoublings = 30 // which is decades, and far from an overflow
		c.countsDue = now.Add(time.Second << min(c.whileLow.counts/countsPerDoubling, mostDoublings))
	}
	for _, r := range records {
		c.counted[outcome{r.Decision, r.Reason, r.Status}]++
	}
}

// noteSpace gives every caller its shares back once the disk is no longer low.
func (l *Log) noteSpace(space disk.Space) {
	if l.space.Low() && !space.Low() {
		for _, c := range l.callers {
			c.whileLow = caller{}.whileLow
			c.countsDue = time.Time{}
		}
	}
	l.space = space
}

// recordCounts records the counts that are due. While the log cannot be written, they go on growing instead.
func (l *Log) recordCounts() {
	if l.errLocked() != nil && !l.closed {
		return
	}
	now := l.opts.Now()
	for _, c := range l.callers {
		if len(c.counted) == 0 || now.Before(c.countsDue) && !l.closed {
			continue
		}
		if _, err := l.enqueue(c.counts()...); err != nil {
			continue
		}
		if l.space.Low() {
			c.whileLow.counts += int64(len(c.counted))
		}
		clear(c.counted)
	}
}

// counts returns a record for each outcome that has been counted.
func (c *caller) counts() (records []Record) {
	byReason := func(a, b outcome) int { return cmp.Compare(a.reason, b.reason) }
	for _, o := range slices.SortedFunc(maps.Keys(c.counted), byReason) {
		r := Record{
			Decision: o.decision, Reason: o.reason, Status: o.status, Count: c.counted[o],
			Site: c.site, Principal: c.principal, Detail: "refusals, too many to record one by one",
		}
		if c.principal == nil {
			r.Detail = "unauthenticated " + r.Detail
		}
		records = append(records, bounded(r))
	}
	return records
}

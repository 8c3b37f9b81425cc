package auditlog

import "wp-agent-gateway/audit"

// floodSeconds is how many seconds' worth of strangers' records an hour may have.
const floodSeconds = 60

// flood keeps strangers from filling the disk, a second and an hour at a time.
type flood struct {
	second   int64
	recorded int // refusals of this second that have their own record
	thisHour int // and those of this hour

	// The refusals that are only counted, and their reason and status where all agree.
	count  int
	reason string
	status int
}

func (f *flood) add(r audit.Record) {
	if f.count == 0 {
		f.reason, f.status = r.Reason, r.Status
	}
	if f.reason != r.Reason {
		f.reason = ""
	}
	if f.status != r.Status {
		f.status = 0
	}
	f.count++
}

// AppendUnauthenticated is Append for the refusal of a caller without a valid token.
// Past Options.UnauthenticatedPerSecond, or sixty times that in an hour, these become
// one record a second, with a Count.
// A record that is not a refusal, or that has a principal, is never only counted.
func (l *Log) AppendUnauthenticated(r audit.Record) error {
	if r.Decision != audit.Deny || r.Principal != nil && r.Principal.AgentID != "" {
		return l.Append(r)
	}
	r.Route = boundedText(r.Route, maxName)
	r = bounded(r)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return errClosed
	}
	l.summarizeFlood()
	if rate := l.opts.UnauthenticatedPerSecond; l.flood.recorded >= rate || l.flood.thisHour/floodSeconds >= rate || !l.hasRoom(false) {
		l.flood.add(r)
		return l.errLocked()
	}
	l.flood.recorded++
	l.flood.thisHour++
	if err := l.enqueue(r); err != nil {
		return err
	}
	return l.failure
}

// summarizeFlood records the count of a second that has ended. Without room for
// the record, the count carries over.
func (l *Log) summarizeFlood() {
	f, second := &l.flood, l.opts.Now().Unix()
	if second == f.second && !l.closed {
		return
	}
	if second/3600 != f.second/3600 {
		f.thisHour = 0
	}
	f.second, f.recorded = second, 0
	if f.count == 0 || !l.hasRoom(false) && !l.closed {
		return
	}
	summary := audit.Record{
		Decision: audit.Deny, Reason: f.reason, Status: f.status, Count: f.count,
		Detail: "unauthenticated refusals, too many to record one by one",
	}
	if l.enqueue(bounded(summary)) == nil {
		f.count = 0
	}
}

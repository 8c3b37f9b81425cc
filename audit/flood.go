package audit

// flood keeps strangers from filling the disk, a second at a time.
type flood struct {
	second   int64
	recorded int // refusals of this second that have their own record

	// The refusals that are only counted, and their reason and status where all agree.
	count  int
	reason string
	status int
}

func (f *flood) add(r Record) {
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
// Past Options.UnauthenticatedPerSecond these become one record a second, with a Count.
// A record that is not a refusal, or that has a principal, is never only counted.
func (l *Log) AppendUnauthenticated(r Record) error {
	if r.Decision != Deny || r.Principal != nil && r.Principal.AgentID != "" {
		return l.Append(r)
	}
	r = r.bounded()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return errClosed
	}
	l.summarizeFlood()
	if l.flood.recorded >= l.opts.UnauthenticatedPerSecond || !l.hasRoom(false) {
		l.flood.add(r)
		return l.errLocked()
	}
	l.flood.recorded++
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
	f.second, f.recorded = second, 0
	if f.count == 0 || !l.hasRoom(false) && !l.closed {
		return
	}
	summary := Record{
		Decision: Deny, Reason: f.reason, Status: f.status, Count: f.count,
		Detail: "unauthenticated refusals, too many to record one by one",
	}
	if l.enqueue(summary.bounded()) == nil {
		f.count = 0
	}
}

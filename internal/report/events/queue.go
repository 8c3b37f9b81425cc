package events

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	mostInMemory  = 10_000
	floodInterval = time.Minute
)

// queue holds the events that are not yet stored, and counts floods. It does no I/O.
type queue struct {
	mu      sync.Mutex
	records []record
	floods  map[source]*flood
	dropped int
	closed  bool
	// origin and serial make ids unique, and keep one millisecond's in order.
	origin string
	serial uint32
}

// source is what a flood comes from.
type source struct {
	kind        Kind
	site, agent string
}

// flood counts, by reason, the events of one interval that were not relayed.
type flood struct {
	since  time.Time
	counts map[string]int
}

func newQueue() *queue {
	return &queue{floods: map[source]*flood{}, origin: rand.Text()[:16]}
}

// add reports false once the queue is closed.
func (q *queue) add(e Event, now time.Time) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	from := source{e.Kind, e.Site, e.Agent}
	switch {
	case q.closed:
		return false
	case q.floods[from] != nil:
		q.floods[from].counts[e.Reason]++
	case e.Kind == Denied || e.Kind == BudgetExhausted:
		// There is one such event for each source, so it needs no room.
		q.floods[from] = &flood{since: now, counts: map[string]int{}}
		q.append(record{Event: e, At: now})
	case len(q.records) >= room(e.Kind):
		q.dropped++
	default:
		q.append(record{Event: e, At: now})
	}
	return true
}

// room keeps a run of writes from crowding out the events that a person must see.
func room(kind Kind) int {
	if kind == Executed {
		return mostInMemory * 9 / 10
	}
	return mostInMemory
}

func (q *queue) append(r record) {
	q.serial++
	r.ID = fmt.Sprintf("msg_%012x%s%08x", r.At.UnixMilli(), q.origin, q.serial)
	q.records = append(q.records, r)
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
}

// waiting sums up the floods whose interval has ended, and returns all that waits, with
// the number dropped since the last call. The records stay until they are forgotten.
func (q *queue) waiting(now time.Time) (records []record, dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for from, f := range q.floods {
		switch {
		case !q.closed && (now.Sub(f.since) < floodInterval || len(q.records) >= mostInMemory):
			// It goes on counting.
		case len(f.counts) == 0:
			delete(q.floods, from)
		default:
			q.append(f.summary(from, now))
			q.floods[from] = &flood{since: now, counts: map[string]int{}}
		}
	}
	dropped, q.dropped = q.dropped, 0
	return slices.Clip(q.records), dropped
}

// forget removes the first n records.
func (q *queue) forget(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.records = append([]record(nil), q.records[n:]...)
}

func (f *flood) summary(from source, now time.Time) record {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(f.counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", f.counts[reason], cmp.Or(reason, string(from.kind))))
	}
	calls := fmt.Sprintf("%d more calls by %s were", total(f.counts), cmp.Or(from.agent, "unknown callers"))
	if total(f.counts) == 1 {
		calls = fmt.Sprintf("1 more call by %s was", cmp.Or(from.agent, "an unknown caller"))
	}
	sentence := fmt.Sprintf("%s refused in %s (%s).", calls, max(now.Sub(f.since).Round(time.Second), time.Second), strings.Join(parts, ", "))
	return record{
		Event: Event{Kind: from.kind, Site: from.site, Agent: from.agent, Summary: sentence},
		At:    now, Since: f.since, Counts: f.counts,
	}
}

func total(counts map[string]int) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

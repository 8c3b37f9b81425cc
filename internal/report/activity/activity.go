// Package activity keeps what the console shows of the audit log: the counts of calls for its
// chart, each token's last use, and the copies of records by which each replica sees the others' work.
package activity

import (
	"context"
	"errors"
	"maps"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

const (
	// One transaction adds at most about this many records, in this many rows. The rows
	// hold a thousand agents' periods, or each record would cost rows of its own.
	tallyRecords = 50_000
	tallyRows    = 5_000
)

// Tally adds the audit records that are new to the chart's counts, which are kept in the
// store. Each record is counted once, however many processes do so at the same moment.
// A replica also shares the records that the other replicas' consoles show.
func Tally(ctx context.Context, s *state.State, now time.Time) error {
	for {
		from, err := s.Store.TalliedFiles(ctx)
		if err != nil {
			return err
		}
		to, calls, records, more := maps.Clone(from), map[store.Tally]int{}, 0, false
		var shared []audit.Record
		uses, seen := map[string]store.Use{}, map[string]bool{}
		audit.ReadOn(ctx, s.AuditDir, to, func(r audit.Record) bool {
			countCall(calls, r, now)
			noteUse(uses, r)
			if s.Replicated && isShared(r) && !seen[activityID(r)] {
				seen[activityID(r)] = true
				shared = append(shared, r)
			}
			records++
			more = records >= tallyRecords || len(calls)+len(shared)+len(uses) >= tallyRows
			return !more
		})
		if maps.Equal(from, to) {
			return nil
		}
		if err := errors.Join(share(ctx, s, shared), s.Store.NoteUses(ctx, uses)); err != nil {
			return err
		}
		if err := s.Store.AddTallies(ctx, calls, from, to); !errors.Is(err, store.ErrTallied) && (err != nil || !more) {
			return err
		}
	}
}

// countCall counts an agent's write by its second record only, and nothing that an operator did.
func countCall(calls map[store.Tally]int, r audit.Record, now time.Time) {
	if r.Phase == audit.Running || r.Door == audit.Operator {
		return
	}
	t := store.Tally{Site: r.Site, Decision: string(r.Decision)}
	if r.Principal != nil {
		t.Agent = r.Principal.AgentID
	}
	for _, p := range Periods() {
		t.Width, t.Start = p.Width, r.Time.Truncate(p.Width)
		t.ExpiresAt = t.Start.Add(p.Kept + p.Width)
		if t.ExpiresAt.After(now) {
			calls[t] += max(r.Count, 1)
		}
	}
}

// Period is a width of time by which calls are counted, and how long those counts are kept.
type Period struct{ Width, Kept time.Duration }

// Periods lists the periods, shortest first.
func Periods() []Period {
	const day = 24 * time.Hour
	return []Period{{2 * time.Minute, 3 * time.Hour}, {time.Hour, 7 * day}, {6 * time.Hour, 30 * day}, {day, 30 * day}}
}

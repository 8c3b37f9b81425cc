package operator

import (
	"context"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/report/activity"
)

// Activity is a page of the audit log.
type Activity struct {
	audit.Page
	// Replicated means that other replicas' reads are not in it, and only a sample of their refusals.
	Replicated bool
}

// RecentActivity returns the newest records from before a time, or from any time if that is zero.
// A person who manages their site gets that site's records, and any other person those of their own actions.
func (o *Operator) RecentActivity(ctx context.Context, by Actor, f audit.Filter, before, now time.Time, limit int) (Activity, error) {
	return readChecked(ctx, o, by, "audit.list", needsControls, (*work).learnIfManages, func(w *work) (Activity, error) {
		// What is buffered is shown too. While the log cannot be written, what it has is still worth reading.
		_ = w.controls.Audit.Commit()
		if by.Person != nil {
			f.Only = visibleRecords{w}
		}
		page, err := activity.Recent(ctx, w.state, f, before, now, limit)
		return Activity{page, w.state.Replicated}, err
	})
}

// visibleRecords selects the records that a person may see.
type visibleRecords struct{ *work }

func (w visibleRecords) Selects(r *audit.Record) bool {
	person := w.by.Person
	if r.Site != person.Site {
		return false
	}
	// The refusal of something hidden would show that it exists. The record of a call names objects that the person may no longer read.
	return w.manages || r.OperatorUserID == person.UserID && r.Action != "" && r.Reason != string(enforce.NotFound)
}

// CountCalls brings the counts that Tallies reads up to date. It shows nothing, and so needs no right.
func (o *Operator) CountCalls(ctx context.Context, now time.Time) error {
	_ = o.Audit.Commit() // What is on disk is still worth counting.
	return activity.Tally(ctx, o.State, now)
}

// Tallies calls add with the counts of calls in each width of time from since on. An agent of "" stands for all that the actor manages.
func (o *Operator) Tallies(ctx context.Context, by Actor, width time.Duration, since time.Time, agent string, add func(start time.Time, decision string, calls int)) error {
	_, err := readChecked(ctx, o, by, "audit.list", needsControls, (*work).learnIfManages, func(w *work) (struct{}, error) {
		site := ""
		if !w.manages {
			return struct{}{}, nil
		} else if by.Person != nil {
			site = by.Person.Site
		}
		return struct{}{}, w.store.Tallies(ctx, width, since, site, agent, add)
	})
	return err
}

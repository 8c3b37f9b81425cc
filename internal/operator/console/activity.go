package console

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
)

const (
	pageSize = 50
	// tallyWait is how long a page waits for the counts.
	tallyWait = 60 * time.Millisecond
)

type activityPage struct {
	filter
	Chart   chart
	Records []audit.Record
	// Older is the place of the next page, if there is one.
	Older      string
	Reached    time.Time
	Unreadable int
	Replicated bool
}

func (c *console) showActivity(r *request) error {
	f, err := c.filterOf(r, r.Form, "24h")
	if err != nil {
		return err
	}
	before := f.Until
	if place := r.Form.Get("before"); place != "" && before.UnmarshalText([]byte(place)) != nil {
		return badInput("%q is not a time such as 2026-03-01T12:00:00Z.", place)
	}
	counted := c.catchUp(r.Context())
	wanted := audit.Filter{Agent: f.Agent, Decision: audit.Decision(f.Decision), Since: f.Since}
	found, err := c.Operator.RecentActivity(r.Context(), r.actor, wanted, before, c.Now(), pageSize)
	if err != nil {
		return err
	}
	p := activityPage{filter: f, Records: withoutFinishedStarts(found.Records), Reached: found.Older, Unreadable: found.Unreadable, Replicated: found.Replicated}
	if !found.Older.IsZero() {
		p.Older = found.Older.Format(time.RFC3339Nano)
	}
	if p.Chart, err = c.chartOf(r, f); err != nil {
		return err
	}
	p.Chart.Behind = !counted
	return c.render(r, http.StatusOK, "activity", "Activity", p)
}

// withoutFinishedStarts drops a write's first record where a newer one has its outcome.
func withoutFinishedStarts(newestFirst []audit.Record) []audit.Record {
	finished := map[string]bool{}
	return slices.DeleteFunc(newestFirst, func(r audit.Record) bool {
		if r.Phase != audit.Running {
			finished[r.RequestID] = true
			return false
		}
		return finished[r.RequestID]
	})
}

// lacked lists once each capability that a call lacks.
func lacked(l *audit.Lacking) []string {
	if l == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.Ceiling, l.Token, l.User))))
}

// sent shows the start of a record's parameters, one to a line.
func sent(logged jsontext.Value) string {
	var lines []string
	for _, member := range rawjson.Members(logged) {
		lines = append(lines, member.Name+": "+text.Shorten(string(member.Value), 300))
	}
	return text.Shorten(strings.Join(lines, "\n"), 2000)
}

// catchUp reports whether the counts are up to date. If that takes long, it goes on in the background.
func (c *console) catchUp(ctx context.Context) bool {
	if !c.counting.CompareAndSwap(false, true) {
		return false
	}
	var err error
	done := c.start(func() {
		defer c.counting.Store(false)
		c.supervise(ctx, func() {}, func(ctx context.Context) {
			err = c.Operator.CountCalls(ctx, c.Now())
			if err != nil && ctx.Err() == nil {
				c.Log.Warn("the audit log could not be counted for the console's chart", "cause", err)
			}
		})
	})
	return finishes(done, tallyWait) && err == nil
}

package console

import (
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/audit"
)

const pageSize = 50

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

func (c *console) showActivity(v *visit) error {
	f, err := c.filterOf(v.Form, "24h")
	if err != nil {
		return err
	}
	var before time.Time
	if place := v.Form.Get("before"); place != "" && before.UnmarshalText([]byte(place)) != nil {
		return badInput("%q is not a time such as 2026-03-01T12:00:00Z.", place)
	}
	// What is buffered is shown too. While the log cannot be written, what it has is still worth reading.
	_ = c.Operator.Audit.Commit()
	counted := c.catchUp(v.Context())
	found, err := c.recent(v.Context(), audit.Filter{Agent: f.Agent, Decision: audit.Decision(f.Decision), Since: f.Since}, before)
	if err != nil {
		return err
	}
	p := activityPage{filter: f, Records: withoutFinishedStarts(found.Records), Reached: found.Older, Unreadable: found.Unreadable, Replicated: c.Operator.State.Replicated}
	if !found.Older.IsZero() {
		p.Older = found.Older.Format(time.RFC3339Nano)
	}
	if p.Chart, err = c.chartOf(v.Context(), f); err != nil {
		return err
	}
	p.Chart.Behind = !counted
	return c.render(v, http.StatusOK, "activity", "Activity", p)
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

package snapshot

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file mirrors wp_insert_post, where the date, and not the status asked for, decides between publish and future.

// easternmost is the greatest offset that a site's time zone can have.
const easternmost = 14 * time.Hour

// Release is "publish" if the write puts a post out at that time, "future" if it surely
// schedules it, and otherwise "". stored may be nil, or lack its fields.
func (w Write) Release(stored *Snapshot, now time.Time) string {
	sent, _ := w.Call.Params.Text("status")
	status := cmp.Or(sent, stored.Text("status"))
	if w.Subject.Kind != ceilingmap.Post || w.Call.Method == http.MethodDelete || status != "publish" && status != "future" {
		return ""
	}
	release := "future"
	if isDue(w.earliestDate(stored), now) {
		release = "publish"
	}
	if sent == "" && release == status {
		return ""
	}
	return release
}

// Overdue reports whether saving the post would publish it, although it is scheduled.
func (s *Snapshot) Overdue(now time.Time) bool {
	return s.Text("status") == "future" && isDue(s.earliestDate(), now)
}

func isDue(date, now time.Time) bool { return date.Sub(now) < time.Minute }

// earliestDate is the earliest that the post's date can be after the write, or zero if nothing is known.
func (w Write) earliestDate(stored *Snapshot) time.Time {
	date, gmt := w.Call.Params["date"], w.Call.Params["date_gmt"]
	switch {
	case date.Kind() == 'n' || gmt.Kind() == 'n':
		return time.Time{}
	case date != nil && rawjson.String(date) != stored.Text("date"):
		return parseDate(rawjson.String(date), stored.greatestOffset())
	case date == nil && gmt != nil:
		return parseDate(rawjson.String(gmt), 0)
	}
	return stored.earliestDate()
}

func (s *Snapshot) earliestDate() time.Time {
	if gmt := s.Text("date_gmt"); gmt != "" {
		return parseDate(gmt, 0)
	}
	return parseDate(s.Text("date"), easternmost)
}

// greatestOffset bounds the site's offset by that of the stored date, and an hour of daylight saving.
func (s *Snapshot) greatestOffset() time.Duration {
	local, gmt := parseDate(s.Text("date"), 0), parseDate(s.Text("date_gmt"), 0)
	if local.IsZero() || gmt.IsZero() {
		return easternmost
	}
	return local.Sub(gmt) + time.Hour
}

// parseDate applies the offset to a date that names none. It returns zero for one that it cannot read.
func parseDate(text string, offset time.Duration) time.Time {
	text = strings.ToUpper(strings.Replace(text, " ", "T", 1))
	if date, err := time.Parse(wprest.DateLayout, text); err == nil {
		return date.Add(-offset)
	}
	date, _ := time.Parse(time.RFC3339, text)
	return date
}

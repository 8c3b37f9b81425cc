package console

import (
	"fmt"
	"strings"
	"time"

	"wp-agent-gateway/internal/text"
)

// at moves a time into a site's zone. The functions below write a time in the zone that it has.
func (c *console) at(site string, t time.Time) time.Time { return t.In(c.Operator.Zone(site)) }

// zoneName is a zone's abbreviation, or else its offset as WordPress writes it, such as UTC+5:30.
func zoneName(t time.Time) string {
	name, offset := t.Zone()
	if name != "" && !strings.ContainsAny(name, "+-") {
		return name
	} else if offset == 0 {
		return "UTC"
	}
	sign, minutes := "+", offset/60
	if minutes < 0 {
		sign, minutes = "-", -minutes
	}
	return strings.TrimSuffix(fmt.Sprintf("UTC%s%d:%02d", sign, minutes/60, minutes%60), ":00")
}

// day names a time's day as a person in its zone would: "yesterday", "Mar 3" or "Mar 3, 2024".
func day(t, now time.Time) string {
	now = now.In(t.Location())
	for ahead, name := range []string{"yesterday", "today", "tomorrow"} {
		if time.Date(now.Year(), now.Month(), now.Day()+ahead-1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) == t.Format(time.DateOnly) {
			return name
		}
	}
	if t.Year() == now.Year() {
		return t.Format("Jan 2")
	}
	return t.Format("Jan 2, 2006")
}

// clock writes a time as "yesterday at 14:05 CET". layout is that of the time of day.
func clock(t, now time.Time, layout string) string {
	return day(t, now) + " at " + t.Format(layout) + " " + zoneName(t)
}

// relative counts the minutes to a time within the hour, and gives any other by the clock. It can follow a verb, as in "expires …".
func relative(t, now time.Time) string {
	switch d := now.Sub(t); {
	case d.Abs() >= time.Hour:
		return clock(t, now, "15:04")
	case d <= -time.Minute:
		return "in " + text.Count(int(-d/time.Minute), "minute")
	case d < -5*time.Second: // Another replica's clock may be a little ahead.
		return "in under a minute"
	case d < time.Minute:
		return "just now"
	default:
		return text.Count(int(d/time.Minute), "minute") + " ago"
	}
}

package activity

import "time"

// Period is a time that a page can be narrowed to. Its chart has Bars bars of Width each.
type Period struct {
	Name, Label string
	Width       time.Duration
	Bars        int
}

// Periods lists the periods that are counted, shortest first.
func Periods() []Period {
	return []Period{
		{"1h", "Last hour", 2 * time.Minute, 30},
		{"24h", "Last 24 hours", time.Hour, 24},
		{"7d", "Last 7 days", 6 * time.Hour, 28},
		{"30d", "Last 30 days", 24 * time.Hour, 30},
	}
}

// Length is the time that the period covers.
func (p Period) Length() time.Duration { return p.Width * time.Duration(p.Bars) }

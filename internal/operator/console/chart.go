package console

import (
	"fmt"
	"slices"
	"time"

	"wp-agent-gateway/internal/report/activity"
)

// chart is stacked bars. Its lengths are percentages, so that it fits any width.
type chart struct {
	Bars   []bar
	Totals []segment
	Width  time.Duration
	// To is where the last bar ends, or zero if it is still growing.
	To time.Time
	// Top is the count at the upper edge.
	Top int
	// Behind means that the newest records are still being counted.
	Behind bool
}

type bar struct {
	Start    time.Time
	X, Width string
	Segments []segment
}

type segment struct {
	Decision  string
	Calls     int
	Y, Height string
}

func (c *console) chartOf(r *request, f filter) (chart, error) {
	var ch chart
	for _, decision := range decisions() {
		if f.Decision == "" || f.Decision == decision {
			ch.Totals = append(ch.Totals, segment{Decision: decision})
		}
	}
	now := c.Now()
	period, since, until := periodFor(f, now)
	if !since.Before(until) {
		return ch, nil
	}
	// The span may begin within one bar and end within another.
	width, first := period.Width, c.at(f.ZoneSite, since.Truncate(period.Width))
	bars := int((until.Sub(first)-1)/width) + 1
	ch.Width = width
	if until.Before(now) {
		ch.To = first.Add(time.Duration(bars) * width)
	}
	for i := range bars {
		ch.Bars = append(ch.Bars, bar{first.Add(time.Duration(i) * width), percent(10*i+1, 10*bars), percent(8, 10*bars), slices.Clone(ch.Totals)})
	}
	heights := make([]int, bars)
	err := c.Operator.Tallies(r.Context(), r.actor, width, first, f.Agent, func(start time.Time, decision string, calls int) {
		i, j := int(start.Sub(first)/width), slices.IndexFunc(ch.Totals, func(s segment) bool { return s.Decision == decision })
		if i < bars && j >= 0 {
			ch.Bars[i].Segments[j].Calls += calls
			ch.Totals[j].Calls += calls
			heights[i] += calls
		}
	})
	ch.Top = roundUp(slices.Max(heights))
	for _, b := range ch.Bars {
		below := 0
		for j, s := range b.Segments {
			below += s.Calls
			b.Segments[j].Y, b.Segments[j].Height = percent(ch.Top-below, ch.Top), percent(s.Calls, ch.Top)
		}
	}
	return ch, err
}

// mostBars is how many bars a phone can show.
const mostBars = 48

// periodFor returns the finest counts that cover the filter's span, and the part of the span for which there are any.
func periodFor(f filter, now time.Time) (_ activity.Period, since, until time.Time) {
	periods := activity.Periods()
	longest := periods[len(periods)-1]
	since, until = now.Add(-longest.Kept), now
	if f.Since.After(since) {
		since = f.Since
	}
	if !f.Until.IsZero() && f.Until.Before(now) {
		until = f.Until
	}
	for _, p := range periods {
		if until.Sub(since) <= mostBars*p.Width && now.Sub(since) <= p.Kept {
			return p, since, until
		}
	}
	return longest, since, until
}

// From is when the first bar starts.
func (ch chart) From() time.Time { return ch.Bars[0].Start }

func percent(part, whole int) string { return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(whole)) }

// roundUp returns the least number of one significant digit that is at least n and 1.
func roundUp(n int) int {
	unit := 1
	for n > 10*unit {
		unit *= 10
	}
	return max((n+unit-1)/unit*unit, 1)
}

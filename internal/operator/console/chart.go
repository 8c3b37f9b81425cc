package console

import (
	"fmt"
	"slices"
	"time"
)

// chart is stacked bars. Its lengths are percentages, so that it fits any width.
type chart struct {
	Bars   []bar
	Totals []segment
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
	// The period begins within one bar and ends within another.
	width, bars := f.Period.Width, f.Period.Bars+1
	first := f.Since.UTC().Truncate(width)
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

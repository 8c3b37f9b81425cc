package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// report is the rows of a Markdown table.
type report struct {
	rows []string
	// missedBounds counts the misses that fail the run.
	missedBounds int
}

func (r *report) add(measure, figure, target string, reached bool) {
	verdict := "**missed**"
	if reached {
		verdict = "reached"
	}
	r.rows = append(r.rows, fmt.Sprintf("| %s | %s | %s | %s |", measure, figure, target, verdict))
}

// bound adds a figure that must not miss its target. A trial that failed has missed it.
func (r *report) bound(measure, figure, target string, reached bool, err error) {
	if err != nil {
		figure, reached = figure+" "+strings.ReplaceAll(err.Error(), "\n", "; "), false
	}
	if !reached {
		r.missedBounds++
	}
	r.add(measure, figure, target, reached)
}

// note adds a figure that has no target.
func (r *report) note(measure, figure string) {
	r.rows = append(r.rows, fmt.Sprintf("| %s | %s | | |", measure, figure))
}

func (r *report) print(w io.Writer) {
	fmt.Fprintf(w, "\n| Measure | Figure | Target | |\n|---|---|---|---|\n%s\n", strings.Join(r.rows, "\n"))
}

func median(values []float64) float64 { return quantile(values, 0.5) }

// quantile interpolates between the two nearest values.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	rank, fraction := math.Modf(q * float64(len(sorted)-1))
	below, above := sorted[int(rank)], sorted[min(int(rank)+1, len(sorted)-1)]
	return below + fraction*(above-below)
}

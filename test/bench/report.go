package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// The headers of the report's tables, in the order that they are printed.
const (
	figuresTable = "| Measure | Figure |"
	callsTable   = "| Calls to WordPress for | With an own user | With a borrowed user |"
	boundsTable  = "| Load | Figure | Bound | |"
)

// report is the rows of some Markdown tables.
type report struct {
	rows map[string][]string // by table
	// missedBounds counts the misses that fail the run.
	missedBounds int
}

func (r *report) row(table string, cells ...string) {
	if r.rows == nil {
		r.rows = map[string][]string{}
	}
	r.rows[table] = append(r.rows[table], "| "+strings.Join(cells, " | ")+" |")
}

func (r *report) add(measure, figure string) { r.row(figuresTable, measure, figure) }

// bound adds a figure that must keep within its bound. A trial that failed has missed it.
func (r *report) bound(load, figure, bound string, held bool, err error) {
	if err != nil {
		figure, held = figure+" "+strings.ReplaceAll(err.Error(), "\n", "; "), false
	}
	verdict := "held"
	if !held {
		verdict = "**missed**"
		r.missedBounds++
	}
	r.row(boundsTable, load, figure, bound, verdict)
}

func (r *report) print(w io.Writer) {
	for _, table := range []string{figuresTable, callsTable, boundsTable} {
		if rows := r.rows[table]; rows != nil {
			fmt.Fprintf(w, "\n%s\n|%s\n%s\n", table, strings.Repeat("---|", strings.Count(table, "|")-1), strings.Join(rows, "\n"))
		}
	}
}

func median(values []float64) float64 { return quantile(values, 0.5) }

// quantile interpolates between the two nearest values.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	rank, fraction := math.Modf(q * float64(len(sorted)-1))
	below, above := sorted[int(rank)], sorted[min(int(rank)+1, len(sorted)-1)]
	return below + fraction*(above-below)
}

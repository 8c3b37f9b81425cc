package main

import (
	"bytes"
	"encoding/csv"
	"io"
	"regexp"
	"unicode/utf8"

	"wp-agent-gateway/internal/text"
)

// formulaStart finds what a spreadsheet would take for the start of a formula. Where
// the semicolon separates cells, as in much of Europe, a cell also starts after one.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@＝＋－＠])`)

// printCSV writes rows for a spreadsheet, in which every cell stays text.
func printCSV(w io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = formulaStart.ReplaceAllString(text.Printable(cell), "$1'$2")
		}
	}
	var file bytes.Buffer
	if err := csv.NewWriter(&file).WriteAll(rows); err != nil {
		return err
	}
	// Without a byte order mark, Excel garbles all that is not ASCII.
	if utf8.RuneCount(file.Bytes()) != file.Len() {
		if _, err := io.WriteString(w, "\ufeff"); err != nil {
			return err
		}
	}
	_, err := file.WriteTo(w)
	return err
}

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/text"
)

// printf writes one line of a result, safe for a terminal whatever the arguments hold.
func printf(cmd *cobra.Command, format string, args ...any) {
	printLine(cmd.OutOrStdout(), text.Printable(fmt.Sprintf(format, args...)))
}

// notef is printf to standard error.
func notef(cmd *cobra.Command, format string, args ...any) {
	printLine(cmd.ErrOrStderr(), text.Printable(fmt.Sprintf(format, args...)))
}

func printLine(w io.Writer, line string) { fmt.Fprintln(w, laidOut(w, line)) }

// laidOut isolates right-to-left text for a terminal. A file or a pipe gets the text alone.
func laidOut(w io.Writer, line string) string {
	if isTerminal(w) {
		return text.Isolate(line)
	}
	return line
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON Lines")
}

// printJSON writes a value as one line of JSON.
func printJSON(w io.Writer, value any) error {
	line, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, text.PrintableJSON(line))
	return err
}

// printListing writes rows as JSON Lines, or as a table whose cells come from cells.
func printListing[Row any](w io.Writer, asJSON bool, rows []Row, cells func(Row) []string, headings ...string) error {
	if asJSON {
		for _, row := range rows {
			if err := printJSON(w, row); err != nil {
				return err
			}
		}
		return nil
	}
	t := newTable(w, headings...)
	for _, row := range rows {
		t.row(cells(row)...)
	}
	return t.Flush()
}

// table aligns rows, which it prints on Flush.
type table struct {
	*tabwriter.Writer
	out io.Writer
}

func newTable(w io.Writer, headings ...string) table {
	t := table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), w}
	t.row(headings...)
	return t
}

func (t table) row(cells ...string) {
	shown := make([]string, len(cells))
	for i := range cells {
		shown[i] = laidOut(t.out, cell(cells[i]))
	}
	fmt.Fprintln(t, strings.Join(shown, "\t"))
}

func cell(s string) string { return cmp.Or(text.Printable(s), "-") }

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWord quotes s for a command that the operator is to paste.
func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

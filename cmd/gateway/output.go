package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/text"
)

// printf writes one line of a result, safe for a terminal whatever the arguments hold.
func printf(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.OutOrStdout(), text.Printable(fmt.Sprintf(format, args...)))
}

// notef is printf to standard error.
func notef(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), text.Printable(fmt.Sprintf(format, args...)))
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
type table struct{ *tabwriter.Writer }

func newTable(w io.Writer, headings ...string) table {
	t := table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	t.row(headings...)
	return t
}

func (t table) row(cells ...string) {
	shown := make([]string, len(cells))
	for i := range cells {
		shown[i] = cell(cells[i])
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

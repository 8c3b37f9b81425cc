// Package docstest reads the manual, for the tests that hold it to the product.
//
// A YAML block is gateway configuration unless its first line is a comment that
// names another file, so no example escapes the check by being overlooked.
package docstest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

// Page is one Markdown file.
type Page struct {
	// Name is its path from the root of the repository.
	Name string
	Text string
}

// Read returns the page of that name.
func Read(t testing.TB, name string) Page {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testkit.Root(), name))
	testkit.Must(t, err)
	return Page{name, string(text)}
}

// Pages returns the README, SECURITY.md, the changelog and all of docs/.
func Pages(t testing.TB) []Page {
	t.Helper()
	pages := []Page{Read(t, "README.md"), Read(t, "SECURITY.md"), Read(t, "CHANGELOG.md")}
	for _, pattern := range []string{"docs/*.md", "docs/reference/*.md"} {
		names, err := fs.Glob(os.DirFS(testkit.Root()), pattern)
		if len(names) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, name := range names {
			pages = append(pages, Read(t, name))
		}
	}
	return pages
}

// Section returns what stands under a second-level heading.
func (p Page) Section(t testing.TB, heading string) Page {
	t.Helper()
	_, text, found := strings.Cut(p.Text, "\n## "+heading+"\n")
	if !found {
		t.Fatalf("%s has no section %q", p.Name, heading)
	}
	text, _, _ = strings.Cut(text, "\n## ")
	return Page{p.Name, text}
}

var (
	tableRow  = regexp.MustCompile("(?m)^\\| (`.*)\\|$")
	codeSpan  = regexp.MustCompile("`([^`]+)`")
	yamlBlock = regexp.MustCompile("(?ms)^ *```ya?ml\n(?:# ([\\w.-]+\\.ya?ml)\n)?(.*?)^ *```")
)

// Rows maps each name in the first cell of a table's row to the row's other cells.
func (p Page) Rows() map[string][]string {
	rows := map[string][]string{}
	for _, row := range tableRow.FindAllStringSubmatch(p.Text, -1) {
		cells := strings.Split(row[1], "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		for _, name := range Names(cells[0]) {
			rows[name] = cells[1:]
		}
	}
	return rows
}

// Names returns what the text has in backticks.
func Names(text string) (names []string) {
	for _, span := range codeSpan.FindAllStringSubmatch(text, -1) {
		names = append(names, span[1])
	}
	return names
}

// WantRows fails unless the page's tables have a row for each of the names, and for no other.
func (p Page) WantRows(t testing.TB, names []string) {
	t.Helper()
	rows := p.Rows()
	for _, name := range names {
		if rows[name] == nil {
			t.Errorf("%s has no row for %s", p.Name, name)
		}
	}
	for name := range rows {
		if !slices.Contains(names, name) {
			t.Errorf("%s has a row for %s, which the code lacks", p.Name, name)
		}
	}
}

// Example is one YAML block.
type Example struct {
	// Place is its page and line.
	Place string
	// File is the file that its first line names, or "" for the gateway's configuration.
	File string
	YAML string
}

// Examples returns the page's YAML blocks.
func (p Page) Examples() (examples []Example) {
	for _, at := range yamlBlock.FindAllStringIndex(p.Text, -1) {
		block := yamlBlock.FindStringSubmatch(p.Text[at[0]:at[1]])
		place := fmt.Sprintf("%s:%d", p.Name, 1+strings.Count(p.Text[:at[0]], "\n"))
		examples = append(examples, Example{Place: place, File: block[1], YAML: block[2]})
	}
	return examples
}

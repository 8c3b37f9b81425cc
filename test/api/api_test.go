// Package api holds the top-level packages to the promised Go API, which api.txt lists: the names that the
// released manual and proxy/example_test.go show, with the types, fields, methods and constants that those exposed
// in that release. Any other exported name may change or go.
package api

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryPromisedNameIsThereWithItsType(t *testing.T) {
	text, err := os.ReadFile("api.txt")
	if err != nil {
		t.Fatal(err)
	}
	promised := map[string][]string{}
	for line := range strings.Lines(string(text)) {
		pkg, entry, _ := strings.Cut(strings.TrimSpace(line), ": ")
		promised[pkg] = append(promised[pkg], entry)
	}
	for pkg, entries := range promised {
		found := surfaceOf(t, filepath.Join("../..", pkg))
		for _, entry := range entries {
			if !slices.Contains(found, entry) {
				t.Errorf("gone or changed, which breaks users' programs: %s: %s", pkg, entry)
			}
		}
	}
}

func TestTheListHasEachKindOfExportAndNothingElse(t *testing.T) {
	found := surfaceOf(t, "testdata/sample")
	want := surface{
		"const First Level = iota (0)",
		"const Second Level = iota (1)",
		"const Word = \"word\"",
		"embedded Box.Putter",
		"field Box.Level Level",
		"field Box.Size int `json:\"size\"`",
		"func NewBox() (*Box)",
		"method (*Box) Put(int, int, ...string) (error)",
		"type Box struct",
		"type Level int",
		"type Putter interface{Put(int, int, ...string) error}",
		"var ErrFull",
	}
	if !slices.Equal(found, want) {
		t.Errorf("got\n%s", strings.Join(found, "\n"))
	}
}

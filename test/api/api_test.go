// Package api holds the top-level packages to the exported API that api.txt lists.
package api

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var add = flag.Bool("add", false, "add new exported names to api.txt")

func TestTheExportedAPIIsTheOneThatWasPromised(t *testing.T) {
	text, err := os.ReadFile("api.txt")
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	found := surfaceOf(t, "../..")
	for _, leak := range found.leaks {
		t.Errorf("an exported declaration names a type that is hidden, or another module's: %s", leak)
	}
	for _, entry := range without(promised, found.entries) {
		t.Errorf("gone or changed, which breaks users' programs: %s", entry)
	}
	added := without(found.entries, promised)
	if *add {
		all := slices.Sorted(slices.Values(slices.Concat(promised, added)))
		if err := os.WriteFile("api.txt", []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, entry := range added {
		t.Errorf("newly exported; unexport it, or promise it for good with -add: %s", entry)
	}
}

func TestTheListHasEachKindOfExportAndNothingElse(t *testing.T) {
	found := surfaceOf(t, "testdata")
	want := []string{
		"sample: const First Level = iota (0)",
		"sample: const Second Level = iota (1)",
		"sample: const Word = \"word\"",
		"sample: field Box.Level Level",
		"sample: field Box.Secret secret",
		"sample: field Box.Size int `json:\"size\"`",
		"sample: func Foreign() (*yaml.Node)",
		"sample: func Leak() (*hidden.Thing)",
		"sample: method (*Box) Put(int, int, ...string) (error)",
		"sample: type Box struct",
		"sample: type Level int",
		"sample: type Putter interface{Put(int, int, ...string) error}",
		"sample: var ErrFull",
	}
	if !slices.Equal(found.entries, want) {
		t.Errorf("got\n%s", strings.Join(found.entries, "\n"))
	}
	if !slices.Equal(found.leaks, []string{want[4], want[6], want[7]}) {
		t.Errorf("the leaks are %q", found.leaks)
	}
}

func without(entries, others []string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return slices.Contains(others, entry) })
}

package enforce_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheErrorsPageHasARowForEveryReason(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	sources, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	page, constant, found := read("../docs/reference/errors.md"), regexp.MustCompile(`\sReason = "(\w+)"`), 0
	for _, source := range sources {
		for _, match := range constant.FindAllStringSubmatch(read(source), -1) {
			if found++; !strings.Contains(page, "\n| `"+match[1]+"` |") {
				t.Errorf("docs/reference/errors.md has no row for %s", match[1])
			}
		}
	}
	if found == 0 {
		t.Error("found no Reason constant")
	}
}

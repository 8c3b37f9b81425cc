package nearest

import (
	"slices"
	"strings"
	"testing"
)

func TestNameSuggestsOnlyWhatIsNear(t *testing.T) {
	known := []string{"grant", "deny", "id", "url", "user", "users", "publish_posts", "publish_pages", "cat", "car"}
	reversed := slices.Clone(known)
	slices.Reverse(reversed)
	for typed, want := range map[string]string{
		"grant":                    "grant",
		"grants":                   "grant",
		"gratn":                    "grant",
		"DENY":                     "deny",
		"users":                    "users",
		"publish-post":             "publish_posts",
		"cap":                      "car",
		"x":                        "",
		"":                         "",
		"manage_forms":             "",
		strings.Repeat("a", 1<<17): "",
	} {
		for _, names := range [][]string{known, reversed} {
			if got, ok := Name(typed, names); got != want || ok != (want != "") {
				t.Errorf("Name(%.20q) = %q, %v; want %q", typed, got, ok, want)
			}
		}
	}
}

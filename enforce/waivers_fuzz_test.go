package enforce

import (
	"strings"
	"testing"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/wprest"
)

func FuzzOnlyAnEntryWithForceWaivesAPermanentDeletion(f *testing.F) {
	f.Add("DELETE /wp/v2/posts/{id}", "/wp/v2/posts/4", "")
	f.Add(" * /{all...}?force ", "/wp/v2/posts/4", "")
	f.Add("acme/*", "/", "acme/purge")
	f.Fuzz(func(t *testing.T, entry, route, tool string) {
		waivers, err := ParseWaivers([]string{entry})
		if err != nil {
			return
		}
		covers := func(permanent bool) bool {
			return waivers.cover(&wprest.Call{Method: "DELETE", Route: route},
				&ceilingmap.Requirement{Methods: []string{"DELETE"}, Permanent: permanent, Tool: &ceilingmap.Tool{Name: tool}})
		}
		if covers(true) != (covers(false) && strings.HasSuffix(strings.TrimSpace(entry), "?force")) {
			t.Errorf("%q waives trashing: %t, and deleting: %t", entry, covers(false), covers(true))
		}
	})
}

// Package nearest finds the valid name that a mistyped one most likely meant.
//
// The answer does not depend on the order of the known names, and a name that
// resembles none of them gets no suggestion.
package nearest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Name returns the known name nearest to typed, ignoring case, and whether any
// is near enough to suggest.
func Name(typed string, known []string) (string, bool) {
	typed = strings.ToLower(typed)
	// Two edits cover swapped letters; longer names earn one in three.
	within := min(max(2, len(typed)/3), len(typed)-1)
	best, found := "", false
	for _, name := range slices.Sorted(slices.Values(known)) {
		if len(typed)-len(name) > within {
			continue
		}
		if distance := levenshtein.ComputeDistance(typed, strings.ToLower(name)); distance <= within {
			best, found, within = name, true, distance-1
		}
	}
	return best, found
}

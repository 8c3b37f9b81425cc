// Package nearest finds the valid name that a mistyped one most likely meant.
//
// The answer does not depend on the order of the known names, and a name that
// resembles none of them gets no suggestion.
package nearest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Remedy says what to write in place of a name that is not among the known ones.
func Remedy(typed string, known []string) string {
	if name, ok := Name(typed, known); ok {
		return fmt.Sprintf("did you mean %q?", name)
	}
	if len(known) == 0 {
		return "there are none"
	}
	return "use one of " + strings.Join(known, ", ")
}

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

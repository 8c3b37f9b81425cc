// Package replace finds a text or an address in markup as WordPress stores it, however it
// is escaped there, and writes another in its place so that the markup keeps its structure.
package replace

import (
	"strings"
	"unicode/utf8"

	"wp-agent-gateway/internal/text/passage"
)

// Reach says in which longer texts the old one is replaced as well.
type Reach string

const (
	// Whole replaces the old text only where it stands by itself. An address may have a query or a fragment after it.
	Whole Reach = "whole"
	// Paths also replaces the start of the addresses below the old one.
	Paths Reach = "paths"
	// Anywhere also replaces a part of a longer word or address, and words in code.
	Anywhere Reach = "anywhere"
)

// Kind says what becomes of a place.
type Kind int

// Only a place of the kind Replaced is changed.
const (
	Replaced Kind = iota
	// Below is the start of an address that lies below the old one.
	Below
	// Longer is a part of a longer word or address.
	Longer
	// Setting is a word in a class, a shortcode, a block's setting or a script, where no reader sees it.
	Setting
	// Similar differs from the old text in its case, its scheme or its "www.", or lacks the site's host.
	Similar
	// Unfit is a place in a script or a style, which the new text could break out of.
	Unfit
)

// Place is where a stored text has the old one. Start and End count its bytes.
type Place struct {
	Start, End int
	Kind       Kind
	// New is the new text, escaped for this place.
	New string
}

// Apply returns the stored text with its places replaced.
func Apply(stored string, places []Place) string {
	var out strings.Builder
	done := 0
	for _, p := range places {
		if p.Kind == Replaced {
			out.WriteString(stored[done:p.Start])
			out.WriteString(p.New)
			done = p.End
		}
	}
	return out.String() + stored[done:]
}

// mostEdits keeps the work on a post linear, since each edit reads all of it.
const mostEdits = 20

// Edits returns edits that do what Apply does. Each holds little of the text around its place, so that it still fits after other changes.
func Edits(stored string, places []Place) []passage.Edit {
	var replaced []Place
	for _, p := range places {
		if p.Kind == Replaced {
			replaced = append(replaced, p)
		}
	}
	want := Apply(stored, replaced)
	for _, margin := range []int{8, 32, 128} {
		if edits := editsWithMargin(stored, replaced, margin); len(edits) <= mostEdits {
			if got, err := passage.Apply(stored, edits); err == nil && got == want {
				return edits
			}
		}
	}
	return []passage.Edit{{OldText: stored, NewText: want}}
}

// editsWithMargin gives places whose margins touch one edit, and so it does places that look alike.
func editsWithMargin(stored string, places []Place, margin int) (edits []passage.Edit) {
	known := map[string]int{}
	for len(places) > 0 {
		start, end := Around(stored, places[0], margin)
		var changed strings.Builder
		done := start
		for len(places) > 0 && places[0].Start-margin-utf8.UTFMax <= end {
			changed.WriteString(stored[done:places[0].Start])
			changed.WriteString(places[0].New)
			_, end = Around(stored, places[0], margin)
			done, places = places[0].End, places[1:]
		}
		if at, ok := known[stored[start:end]]; ok {
			edits[at].ReplaceAll = true
			continue
		}
		known[stored[start:end]] = len(edits)
		edits = append(edits, passage.Edit{OldText: strings.Clone(stored[start:end]), NewText: changed.String() + stored[done:end]})
	}
	return edits
}

// Around widens a place by about margin bytes on each side, to whole characters.
func Around(stored string, p Place, margin int) (start, end int) {
	start, end = max(p.Start-margin, 0), min(p.End+margin, len(stored))
	for start > 0 && !utf8.RuneStart(stored[start]) {
		start--
	}
	for end < len(stored) && !utf8.RuneStart(stored[end]) {
		end++
	}
	return start, end
}

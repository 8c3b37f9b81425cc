// Package passage replaces passages of a post's stored markup.
//
// Whoever names a passage may have seen the post as WordPress renders it, with other quotes, dashes,
// entities and line ends. Such a passage is found too, and what an edit does not change keeps its bytes.
package passage

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"
)

const (
	// MostEdits bounds the edits of one text.
	MostEdits = 100
	// MostPlaces bounds the places that the edits of one text replace in all.
	MostPlaces = 100_000
	// MostGrowth bounds, in bytes, what edits add to a text beyond their own size, by replacing many places.
	MostGrowth = 1 << 20
)

// Edit replaces one passage, or with ReplaceAll each place that has it.
type Edit struct {
	OldText    string `json:"old_text"`
	NewText    string `json:"new_text"`
	ReplaceAll bool   `json:"replace_all,omitzero"`
}

// Error says why edits do not fit, in words for the agent that sent them.
type Error struct {
	// Problem quotes nothing of the text. Hint, which may be empty, does.
	Problem, Hint string
}

func (e *Error) Error() string { return strings.TrimSpace(e.Problem + " " + e.Hint) }

// Apply makes the edits in order, each on what the one before has left. If one does not fit, it returns an [Error].
func Apply(content string, edits []Edit) (string, error) {
	edited, _, err := Fit(content, edits)
	return edited, err
}

// Fit is [Apply], and also returns a digest of the places that were replaced.
func Fit(content string, edits []Edit) (edited string, _ Digest, err error) {
	if len(edits) > MostEdits {
		return "", Digest{}, &Error{Problem: fmt.Sprintf("One call takes at most %d edits, and this one has %d.", MostEdits, len(edits))}
	}
	limit := len(content) + MostGrowth
	for _, edit := range edits {
		limit += len(edit.NewText)
	}
	digest, places := newDigester(), 0
	for i, edit := range edits {
		var fault *Error
		content, fault = edit.apply(content, limit, func(place span, replacement string) bool {
			digest.add(i, content, place, replacement)
			places++
			return places <= MostPlaces
		})
		if fault == nil {
			continue
		}
		if len(edits) > 1 {
			fault.Problem = fmt.Sprintf("edits[%d] does not fit, so none of the edits was made. Each works on what the one before has left. %s", i, fault.Problem)
		}
		return "", Digest{}, fault
	}
	return content, digest.sum(), nil
}

// span is a range of bytes.
type span struct{ start, end int }

// apply tells met of each passage that it replaces, and stops if met reports that they are too many.
func (e Edit) apply(content string, limit int, met func(place span, replacement string) bool) (string, *Error) {
	if e.OldText == "" || !utf8.ValidString(e.OldText) {
		return "", &Error{Problem: `"old_text" must not be empty, and must be UTF-8.`}
	}
	places, rewrite := occurrences(content, e.OldText, !e.ReplaceAll), func(string) string { return e.NewText }
	if !strings.Contains(content, e.OldText) {
		places, rewrite = respelt(content, e.OldText, !e.ReplaceAll), rewriter(e.OldText, e.NewText)
	}
	var edited strings.Builder
	var previous span
	for place := range places {
		if previous.end > 0 && !e.ReplaceAll {
			return "", &Error{
				Problem: `"old_text" occurs more than once in the post. Add some of the text around it, so that it matches one place, or set "replace_all" in "edits".`,
				Hint:    fmt.Sprintf("The first two are in: %s and %s", excerpt(content, previous), excerpt(content, place)),
			}
		}
		replacement := rewrite(content[place.start:place.end])
		if edited.Len()+len(content)-previous.end+len(replacement)-(place.end-place.start) > limit {
			return "", &Error{Problem: fmt.Sprintf(`"replace_all" would make the post longer by more than %d bytes.`, MostGrowth)}
		}
		if !met(place, replacement) {
			return "", &Error{Problem: fmt.Sprintf("One call replaces at most %d places in a post.", MostPlaces)}
		}
		edited.WriteString(content[previous.end:place.start])
		edited.WriteString(replacement)
		previous = place
	}
	if previous.end == 0 {
		return "", &Error{
			Problem: `"old_text" does not occur in the post. Copy it, markup included, from the content that post-get returns. ` +
				"If this change was sent before, or held and then approved, it may have been made already.",
			Hint: hintAt(content, e.OldText),
		}
	}
	edited.WriteString(content[previous.end:])
	return edited.String(), nil
}

// occurrences yields, from left to right, the places at which a text has a passage.
func occurrences(text, passage string, mayOverlap bool) iter.Seq[span] {
	step := len(passage)
	if mayOverlap {
		step = 1
	}
	return func(yield func(span) bool) {
		for from := 0; ; from += step {
			at := strings.Index(text[from:], passage)
			if from += at; at < 0 || !yield(span{from, from + len(passage)}) {
				return
			}
		}
	}
}

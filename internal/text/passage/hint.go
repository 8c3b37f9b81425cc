package passage

import (
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	// margin and longestExcerpt bound, in bytes, what a hint quotes around a place and of it.
	margin         = 40
	longestExcerpt = 400
	// probes is the number of points in a passage from which its parts are looked for.
	probes = 8
)

// hintAt quotes the place that has the longest part of a passage, or returns "" if none has much of it.
func hintAt(content, passage string) string {
	folded, wanted := lower(fold(content)), lower(fold(passage))
	var best span // of wanted
	for from := 0; from < len(wanted); from += max(len(wanted)/probes, 1) {
		rest := wanted[from:min(from+longestExcerpt, len(wanted))]
		if size := sort.Search(len(rest), func(n int) bool { return !strings.Contains(folded, rest[:n+1]) }); size > best.end-best.start {
			best = span{from, from + size}
		}
	}
	if best.end-best.start < min(len(wanted)/2+1, 12) {
		return ""
	}
	at, c := strings.Index(folded, wanted[best.start:best.end]), cursor{text: content}
	start := c.seek(max(at-min(best.start, longestExcerpt/2), 0))
	return "The nearest passage is: " + excerpt(content, span{start, c.seek(min(at+len(wanted)-best.start, len(folded)))})
}

// lower changes only ASCII letters, and so moves no offset.
func lower(text string) string {
	lowered := []byte(text)
	for i, b := range lowered {
		if 'A' <= b && b <= 'Z' {
			lowered[i] += 'a' - 'A'
		}
	}
	return string(lowered)
}

// excerpt gives a place and its surroundings without escapes, so that they can be copied.
func excerpt(content string, place span) string {
	start, end := max(place.start-margin, 0), min(min(place.end, place.start+longestExcerpt)+margin, len(content))
	for start > 0 && !utf8.RuneStart(content[start]) {
		start--
	}
	for end < len(content) && !utf8.RuneStart(content[end]) {
		end++
	}
	return "⟦" + content[start:end] + "⟧"
}

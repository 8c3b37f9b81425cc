package passage

import (
	"html"
	"iter"
	"strings"
	"unicode/utf8"
)

// This file reads a text as characters, each of which has one plain form for all its spellings.

// ligatures are the spellings that wptexturize makes one character of.
var ligatures = [][2]string{{"...", "…"}, {"``", `"`}, {"''", `"`}, {"(tm)", "™"}}

// longestEntity is "&CounterClockwiseContourIntegral;".
const longestEntity = 33

// character returns the plain form of a text's first character, and the size of its spelling.
// A run of spaces and line ends is one character, and so is a run of dashes.
func character(text string) (plain string, size int) {
	if isPlain(text) {
		return text[:1], 1
	}
	for _, ligature := range ligatures {
		if strings.HasPrefix(text, ligature[0]) {
			return ligature[1], len(ligature[0])
		}
	}
	plain, size = single(text)
	for (plain == " " || plain == "-") && size < len(text) {
		next, more := single(text[size:])
		if next != plain {
			break
		}
		size += more
	}
	return plain, size
}

// isPlain is true for most texts whose first byte is a character in its plain form.
func isPlain(text string) bool {
	if text[0] == ' ' && len(text) > 1 {
		return standsAlone[text[1]]
	}
	return standsAlone[text[0]]
}

// standsAlone marks the bytes that begin no longer spelling, and no run.
var standsAlone = func() (marks [256]bool) {
	for b := '!'; b <= '~'; b++ {
		marks[b] = !strings.ContainsRune("&-.`'(", b)
	}
	return marks
}()

// single is character for one rune or entity.
func single(text string) (plain string, size int) {
	r, size := utf8.DecodeRuneInString(text)
	plain = text[:size]
	if r == '&' {
		entity := text[:strings.IndexByte(text[:min(len(text), longestEntity)], ';')+1]
		if decoded := html.UnescapeString(entity); utf8.RuneCountInString(decoded) == 1 {
			r, _ = utf8.DecodeRuneInString(decoded)
			plain, size = decoded, len(entity)
		}
	}
	switch r {
	case '‘', '’', '‚', '′':
		plain = "'"
	case '“', '”', '„', '«', '»', '″':
		plain = `"`
	case '‑', '–', '—':
		plain = "-"
	case '×':
		plain = "x"
	case '\t', '\n', '\r', '\u00a0', '\u202f':
		plain = " "
	case '<', '>':
		// A tag that is shown as text must not pass for the tag.
		if size > 1 {
			plain = string(r + '＜' - '<')
		}
	}
	return plain, size
}

func fold(text string) string {
	var folded strings.Builder
	folded.Grow(len(text))
	for text != "" {
		same := 0
		for same < len(text)-1 && isPlain(text[same:]) {
			same++
		}
		plain, size := character(text[same:])
		folded.WriteString(text[:same])
		folded.WriteString(plain)
		text = text[same+size:]
	}
	return folded.String()
}

// cursor finds where in a text the offsets of its folded form lie. They must come in order.
type cursor struct {
	text       string
	at, folded int
}

func (c *cursor) seek(folded int) int {
	for c.folded < folded {
		plain, size := character(c.text[c.at:])
		c.at, c.folded = c.at+size, c.folded+len(plain)
	}
	return c.at
}

// respelt yields the places at which a text has a passage in any spelling.
func respelt(text, passage string, mayOverlap bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		starts, ends := cursor{text: text}, cursor{text: text}
		for place := range occurrences(fold(text), fold(passage), mayOverlap) {
			if !yield(span{starts.seek(place.start), ends.seek(place.end)}) {
				return
			}
		}
	}
}

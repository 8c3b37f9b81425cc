// Package text prepares text for a reader.
//
// What [Printable] makes of an agent's or a site's text is one line of valid UTF-8 that
// cannot move the cursor, change colours, reorder its neighbours or hide characters.
// The other functions make nothing safe.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Printable returns s with escape codes, control characters, direction
// overrides, invisible characters and invalid bytes written as Go escapes, such
// as \x1b, \n and \u202e. All else, in any script, is unchanged.
func Printable(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if invalid := r == utf8.RuneError && size == 1; invalid || !visible(r) {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

func visible(r rune) bool {
	return unicode.IsGraphic(r) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
}

// PrintableJSON is Printable for compact JSON. It uses JSON's own escapes, so the value is unchanged.
func PrintableJSON(compact []byte) string {
	var b strings.Builder
	for _, r := range string(compact) {
		if visible(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

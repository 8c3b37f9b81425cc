// Package text prepares text for a reader.
//
// What [Printable] makes of an agent's or a site's text is one line of valid UTF-8 that
// cannot move the cursor, change colours, reorder its neighbours or hide characters.
// [PrintableLines], [PrintableJSON] and [Quote] are its variants. The other functions make nothing safe.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Printable returns s with escape codes, control characters, direction
// overrides, invisible characters and invalid bytes written as Go escapes, such
// as \x1b, \n and \u202e. All else, in any script, is unchanged, and so is an
// invisible character where spelling or an emoji calls for it.
func Printable(s string) string { return escapeHidden(s, goEscape) }

// PrintableLines is Printable for a text of many lines. It keeps tabs and line ends, and writes Windows' line ends as \n does.
func PrintableLines(s string) string {
	return escapeHidden(strings.ReplaceAll(s, "\r\n", "\n"), func(character string) string {
		if character == "\n" || character == "\t" {
			return character
		}
		return goEscape(character)
	})
}

// PrintableJSON is Printable for compact JSON. It uses JSON's own escapes, so the value is unchanged.
func PrintableJSON(compact []byte) string {
	return escapeHidden(strings.ToValidUTF8(string(compact), "\ufffd"), func(character string) (escapes string) {
		for _, unit := range utf16.Encode([]rune(character)) {
			escapes += fmt.Sprintf(`\u%04x`, unit)
		}
		return escapes
	})
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Quote is Printable within double quotes, which s cannot end.
func Quote(s string) string { return `"` + Printable(quoteEscaper.Replace(s)) + `"` }

func goEscape(character string) string {
	quoted := strconv.QuoteToASCII(character)
	return quoted[1 : len(quoted)-1]
}

func escapeHidden(s string, escape func(character string) string) string {
	var b strings.Builder
	done := 0
	for at, character := range Hidden(s) {
		b.WriteString(s[done:at])
		b.WriteString(escape(character))
		done = at + len(character)
	}
	if done == 0 {
		return s
	}
	b.WriteString(s[done:])
	return b.String()
}

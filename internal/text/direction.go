package text

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// phrase finds a text in quotes, or else words that no wider gap than one space parts, as in a table's cell.
var phrase = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^" ]+(?: [^" ]+)*`)

func isRightToLeft(r rune) bool {
	return r >= 0x590 && unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
}

// Directions splits a line of ours that holds others' text. It yields true with each
// part that has right-to-left words, and so has to be laid out apart from the rest.
func Directions(line string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		done := 0
		if strings.ContainsFunc(line, isRightToLeft) {
			for _, span := range phrase.FindAllStringIndex(line, -1) {
				start, end := span[0], span[1]
				first := strings.IndexFunc(line[start:end], isRightToLeft)
				if first < 0 {
					continue
				}
				if line[start] != '"' {
					start += first
				}
				if !yield(line[done:start], false) || !yield(line[start:end], true) {
					return
				}
				done = end
			}
		}
		yield(line[done:], false)
	}
}

// Isolate encloses the right-to-left parts of a printable line in Unicode's isolates, so that a terminal keeps the words in their order.
func Isolate(line string) string {
	var b strings.Builder
	for part, apart := range Directions(line) {
		if apart {
			part = "\u2068" + part + "\u2069"
		}
		b.WriteString(part)
	}
	return b.String()
}

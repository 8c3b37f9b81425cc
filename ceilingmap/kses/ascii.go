package kses

import "strings"

// HTML, CSS and PHP define these on ASCII alone; the strings package would apply Unicode's rules.

const spaces = " \t\n\r"

func isSpace(c byte) bool  { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' }
func isSlug(c byte) bool   { return isWord(c) || c == '-' }

// span splits text after its leading bytes of one kind.
func span(text string, kind func(byte) bool) (head, rest string) {
	i := 0
	for i < len(text) && kind(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

func consistsOf(text string, kind func(byte) bool) bool {
	_, rest := span(text, kind)
	return rest == ""
}

func skipSpace(text string) string {
	_, rest := span(text, isSpace)
	return rest
}

func trimSpace(text string) string {
	text = skipSpace(text)
	for text != "" && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func lower(text string) string {
	if consistsOf(text, func(c byte) bool { return c < 'A' || c > 'Z' }) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r | 0x20
		}
		return r
	}, text)
}

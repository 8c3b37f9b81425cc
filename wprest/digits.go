package wprest

import "strings"

// Unpadded drops the leading zeros of a number and leaves other text alone.
func Unpadded(text string) string {
	if !IsDigits(text) {
		return text
	}
	last := len(text) - 1
	return strings.TrimLeft(text[:last], "0") + text[last:]
}

// IsDigits reports whether text is one or more ASCII digits, and nothing else.
func IsDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

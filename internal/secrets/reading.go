package secrets

import (
	"bytes"
	"strconv"
)

// reading is one way to take the letters and digits from a text. There are several, because
// the "20" of "%20" may be an escaped space, or part of a password whose groups "%" divides.
type reading struct {
	// starts holds the bytes that start an escape.
	starts string
	// nested is set if an escape may itself be escaped.
	nested bool
	kinds  [256]uint8
}

// The kinds of byte. The first two are also the number of letters that the byte adds.
const (
	other = iota
	letter
	escapeStart
)

var (
	literal    = newReading("", false)
	asJSON     = newReading(`\`, false)
	asURL      = newReading(`%\`, false)
	asAnything = newReading(`<&%\`, true)
)

func newReading(starts string, nested bool) *reading {
	r := &reading{starts: starts, nested: nested}
	for b := range r.kinds {
		if isLetter(byte(b)) {
			r.kinds[b] = letter
		}
	}
	for _, b := range []byte(starts) {
		r.kinds[b] = escapeStart
	}
	return r
}

// isLetter is true for a digit too.
func isLetter(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' }

func lettersOf(text string) []byte {
	letters, _ := literal.appendLetters(make([]byte, 0, len(text)), []byte(text), len(text))
	return letters
}

func (r *reading) mayDiffer(text []byte) bool {
	for i := range len(r.starts) {
		if bytes.IndexByte(text, r.starts[i]) >= 0 {
			return true
		}
	}
	return false
}

// appendLetters reads about size bytes of the text, and returns the rest. letters must have room for size more.
func (r *reading) appendLetters(letters, text []byte, size int) (_, rest []byte) {
	for end := max(len(text)-size, 0); len(text) > end; {
		read, kept := r.copyLetters(letters[len(letters):cap(letters)], text[:len(text)-end])
		letters, text = letters[:len(letters)+kept], text[read:]
		if len(text) == end {
			break
		}
		b, length := r.unescape(text)
		text = text[length:]
		if isLetter(b) {
			letters = append(letters, b)
		}
	}
	return letters, text
}

// copyLetters stops at the first escape. Nearly all of a search's time is spent here,
// and inlined, its loop would run short of registers.
//
//go:noinline
func (r *reading) copyLetters(out, text []byte) (read, kept int) {
	out = out[:len(text)]
	for i, b := range text {
		kind := r.kinds[b]
		if kind == escapeStart {
			return i, kept
		}
		// Storing every byte, and keeping only a letter, spares a branch that no processor could predict.
		out[kept] = b
		kept += int(kind)
	}
	return len(text), kept
}

// unescape returns what the escape at the start of the text stands for, and its length.
// All that is not ASCII is 0, and so is a first byte that turns out to start no escape.
func (r *reading) unescape(text []byte) (b byte, length int) {
	switch text[0] {
	case '\\':
		return r.unescapeJSON(text)
	case '%':
		at := 1
		for r.nested && bytes.HasPrefix(text[at:], []byte("25")) && isHex(text[at+2:], 2) {
			at += 2
		}
		if isHex(text[at:], 2) {
			return ascii(text[at:at+2], 16), at + 2
		}
	case '&':
		return unescapeEntity(text)
	case '<':
		// WordPress renders a line break as a tag.
		at := 1
		for at < len(text) && (text[at] == '/' || text[at] == '\\' && bytes.HasPrefix(text[at+1:], []byte("/"))) {
			at++
		}
		return 0, at + leadingLetters(text[at:])
	}
	return 0, 1
}

func (r *reading) unescapeJSON(text []byte) (b byte, length int) {
	at := 1
	for r.nested && at < len(text) && text[at] == '\\' {
		at++
	}
	if at == len(text) {
		return 0, at
	}
	switch text[at] {
	case 'u':
		if isHex(text[at+1:], 4) {
			return ascii(text[at+1:at+5], 16), at + 5
		}
	case 'b', 'f', 'n', 'r', 't', '\\', '/', '"':
		return 0, at + 1
	}
	return 0, at
}

func unescapeEntity(text []byte) (b byte, length int) {
	start := 1
	if bytes.HasPrefix(text, []byte("&#")) {
		start++
	}
	end := start + leadingLetters(text[start:])
	name := text[start:end]
	switch {
	case len(name) == 0 || !bytes.HasPrefix(text[end:], []byte(";")):
		return 0, 1
	case start == 1:
		return 0, end + 1
	case name[0] == 'x' || name[0] == 'X':
		return ascii(name[1:], 16), end + 1
	}
	return ascii(name, 10), end + 1
}

// leadingLetters counts as far as the name of a tag or an entity may go.
func leadingLetters(text []byte) (n int) {
	for n < min(len(text), 10) && isLetter(text[n]) {
		n++
	}
	return n
}

func isHex(text []byte, digits int) bool {
	if len(text) < digits {
		return false
	}
	for _, b := range text[:digits] {
		if !isLetter(b) || b|0x20 > 'f' {
			return false
		}
	}
	return true
}

// ascii returns the character with that number, or 0 if ASCII has none.
func ascii(digits []byte, base int) byte {
	if n, err := strconv.ParseUint(string(digits), base, 32); err == nil && n < 0x80 {
		return byte(n)
	}
	return 0
}

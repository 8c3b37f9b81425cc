package rawjson

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// This file checks the grammar of JSON. Each function takes the offset at which
// something starts, and returns the offset just past it, or invalid.

const invalid = -1

// peek returns 0, which nothing in JSON starts with, for an offset outside the text.
func peek(text []byte, at int) byte {
	if at >= 0 && at < len(text) {
		return text[at]
	}
	return 0
}

// token skips white space, and also returns the byte that follows it.
func token(text []byte, at int) (int, byte) {
	for ; at >= 0 && at < len(text); at++ {
		if c := text[at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return at, c
		}
	}
	return at, 0
}

func (c *checker) value(at int, path Path) int {
	switch peek(c.text, at) {
	case '"':
		return checkString(c.text, at)
	case '{':
		return c.object(at, path.InObject())
	case '[':
		return c.array(at, path.InArray())
	case 't':
		return checkWord(c.text, at, "true")
	case 'f':
		return checkWord(c.text, at, "false")
	case 'n':
		return checkWord(c.text, at, "null")
	}
	return checkNumber(c.text, at)
}

func (c *checker) object(at int, path Path) int {
	text := c.text
	at, next := token(text, at+1)
	if next == '}' {
		return at + 1
	}
	for next == '"' && c.follows(path) {
		name, nameEnd := at, checkString(text, at)
		if at, next = token(text, nameEnd); next != ':' {
			break
		}
		value, _ := token(text, at+1)
		leaves := len(c.model.leaves)
		if path == c.row || c.watched.has(text[name+1:nameEnd-1]) {
			at = c.markedValue(name, nameEnd, value, path)
		} else {
			at = c.value(value, path)
		}
		if len(c.model.leaves) == leaves {
			c.model.leaves = append(c.model.leaves, leaf{value, at})
		}
		if at, next = token(text, at); next == '}' {
			return at + 1
		} else if next != ',' {
			break
		}
		at, next = token(text, at+1)
	}
	return invalid
}

func (c *checker) array(at int, path Path) int {
	at, next := token(c.text, at+1)
	if next == ']' {
		return at + 1
	}
	for c.follows(path) {
		if path == Top.InArray() {
			at = c.listRow(at)
		} else {
			at = c.value(at, path)
		}
		if at, next = token(c.text, at); next == ']' {
			return at + 1
		} else if next != ',' {
			break
		}
		at, _ = token(c.text, at+1)
	}
	return invalid
}

func checkString(text []byte, at int) int {
	for at++; at < len(text); {
		switch c := text[at]; {
		case c == '"':
			return at + 1
		case c == '\\' && shortEscape[peek(text, at+1)]:
			at += 2
		case c == '\\' && peek(text, at+1) == 'u' && isHex(text[at+2:]):
			at += 6
		case c == '\\' || c < ' ':
			return invalid
		default:
			at++
		}
		at = skipPlain(text, at)
	}
	return invalid
}

// skipPlain passes eight bytes at a time, up to a quote, a backslash, a control character or the last few bytes.
func skipPlain(text []byte, at int) int {
	const each = 0x0101010101010101
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at : at+8])
		// A byte that is too small for what is taken from it gains its high bit.
		tooSmall := ((word ^ each*'"') - each) | ((word ^ each*'\\') - each) | (word - each*' ')
		if found := tooSmall &^ word & (each * 0x80); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}

var shortEscape = [256]bool{'"': true, '\\': true, '/': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}

// isHex reports whether the text starts with four hexadecimal digits.
func isHex(text []byte) bool {
	for i := range 4 {
		if c := peek(text, i); !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'f') {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func checkWord(text []byte, at int, word string) int {
	if !bytes.HasPrefix(text[at:], []byte(word)) {
		return invalid
	}
	return at + len(word)
}

func checkNumber(text []byte, at int) int {
	if peek(text, at) == '-' {
		at++
	}
	if peek(text, at) == '0' {
		at++
	} else {
		at = checkDigits(text, at)
	}
	if peek(text, at) == '.' {
		at = checkDigits(text, at+1)
	}
	if peek(text, at)|0x20 == 'e' {
		if sign := peek(text, at+1); sign == '+' || sign == '-' {
			at++
		}
		at = checkDigits(text, at+1)
	}
	return at
}

func checkDigits(text []byte, at int) int {
	if !isDigit(peek(text, at)) {
		return invalid
	}
	for isDigit(peek(text, at)) {
		at++
	}
	return at
}

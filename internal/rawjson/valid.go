package rawjson

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
)

const (
	// maxDepth is the limit of jsontext, which may be handed what passes here.
	maxDepth = 10000
	// invalid is what the functions below return in place of the offset past what they have read.
	invalid = -1
)

// Valid reports whether v is one JSON value, in which names may repeat and UTF-8 may be
// broken. That is jsontext's IsValid with those two options, in under half the time.
func Valid(v []byte) bool {
	end := validValue(v, skipSpace(v, 0), 1)
	return end != invalid && skipSpace(v, end) == len(v)
}

// peek returns 0, which JSON has nowhere, past the end.
func peek(v []byte, at int) byte {
	if at < 0 || at >= len(v) {
		return 0
	}
	return v[at]
}

func skipSpace(v []byte, at int) int {
	for at < len(v) && v[at] <= ' ' && (v[at] == ' ' || v[at] == '\n' || v[at] == '\r' || v[at] == '\t') {
		at++
	}
	return at
}

func validValue(v []byte, at, depth int) int {
	switch peek(v, at) {
	case '"':
		return validString(v, at)
	case '{':
		return validEntries(v, at, depth, '}')
	case '[':
		return validEntries(v, at, depth, ']')
	case 't':
		return validWord(v, at, "true")
	case 'f':
		return validWord(v, at, "false")
	case 'n':
		return validWord(v, at, "null")
	}
	return validNumber(v, at)
}

func validEntries(v []byte, at, depth int, closer byte) int {
	if depth > maxDepth {
		return invalid
	}
	if at = skipSpace(v, at+1); peek(v, at) == closer {
		return at + 1
	}
	for {
		if closer == '}' {
			if at = validString(v, at); at == invalid {
				return invalid
			}
			if at = skipSpace(v, at); peek(v, at) != ':' {
				return invalid
			}
			at = skipSpace(v, at+1)
		}
		if at = validValue(v, at, depth+1); at == invalid {
			return invalid
		}
		switch at = skipSpace(v, at); peek(v, at) {
		case ',':
			at = skipSpace(v, at+1)
		case closer:
			return at + 1
		default:
			return invalid
		}
	}
}

func validWord(v []byte, at int, word string) int {
	if !bytes.HasPrefix(v[at:], []byte(word)) {
		return invalid
	}
	return at + len(word)
}

func validNumber(v []byte, at int) int {
	if peek(v, at) == '-' {
		at++
	}
	if peek(v, at) == '0' {
		at++
	} else {
		at = validDigits(v, at)
	}
	if peek(v, at) == '.' {
		at = validDigits(v, at+1)
	}
	if c := peek(v, at); c == 'e' || c == 'E' {
		if at++; peek(v, at) == '+' || peek(v, at) == '-' {
			at++
		}
		at = validDigits(v, at)
	}
	return at
}

func validDigits(v []byte, start int) int {
	at := start
	for '0' <= peek(v, at) && peek(v, at) <= '9' {
		at++
	}
	if at == start {
		return invalid
	}
	return at
}

func validString(v []byte, at int) int {
	if peek(v, at) != '"' {
		return invalid
	}
	for at++; ; {
		if at+8 <= len(v) {
			plain := plainBytes(binary.LittleEndian.Uint64(v[at:]))
			if plain == 8 {
				at += 8
				continue
			}
			at += plain
		}
		switch c := peek(v, at); {
		case c == '"':
			return at + 1
		case c < ' ':
			return invalid
		case c != '\\':
			at++
		default:
			if at = validEscape(v, at+1); at == invalid {
				return invalid
			}
		}
	}
}

// plainBytes counts the bytes of a word, from the lowest, before a quote, a backslash or a control character.
func plainBytes(word uint64) int {
	const each = 0x0101010101010101
	// A subtraction sets the top bit of the first byte that is too small for it.
	found := ((word ^ each*'"') - each) | ((word ^ each*'\\') - each) | (word - each*' ')
	return bits.TrailingZeros64(found&^word&(each*0x80)) / 8
}

func validEscape(v []byte, at int) int {
	switch peek(v, at) {
	case '/', '"', '\\', 'n', 'r', 't', 'b', 'f':
		return at + 1
	case 'u':
		for i := 1; i <= 4; i++ {
			if strings.IndexByte("0123456789abcdefABCDEF", peek(v, at+i)) < 0 {
				return invalid
			}
		}
		return at + 5
	}
	return invalid
}

package secrets

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
)

// Nearly every secret has a capital letter, and a reply has few. So a search first looks only at the samples
// that start with one. Where it looks depends on the text alone, so its time tells only that each secret has a capital.

// sampleSpan is how many bytes of most texts hold a sample.
const sampleSpan = 24

// anchorOf returns a secret's last sample that starts with a capital. It keeps to the secret's end,
// since a well known start, such as "Bearer", would leave few letters to guess.
func anchorOf(letters []byte) (key uint64, ok bool) {
	for at := len(letters) - sampleSize; at >= max(len(letters)-passwordLetters, 0); at-- {
		if 'A' <= letters[at] && letters[at] <= 'Z' {
			return binary.LittleEndian.Uint64(letters[at:]), true
		}
	}
	return 0, false
}

// mayHold is false only for a text that has no secret's anchor in any of the readings.
func (s *Set) mayHold(text []byte, readings []*reading) bool {
	if s.anchors == nil {
		return true
	}
	// Reading on from each lead could take quadratic time, so a text that has too many is read through instead.
	budget := len(readings)*len(text) + chunkSize
	for at := range leads(text) {
		key, whole := plainSample(text[at:])
		if budget -= sampleSize; budget < 0 || whole && s.isAnchor(key) {
			return true
		}
		for i := 0; !whole && i < len(readings); i++ {
			key, read := readings[i].sample(text[at:])
			if budget -= read; s.isAnchor(key) {
				return true
			}
		}
	}
	return false
}

func (s *Set) isAnchor(key uint64) bool { return s.filter[slot(key)] && s.anchors[key] }

// plainSample returns a text's first letters, if they come soon and before any escape. All readings then agree on them.
func plainSample(text []byte) (key uint64, whole bool) {
	var filled uint8
	for _, b := range text[:min(len(text), sampleSpan)] {
		kind := asAnything.kinds[b]
		if kind == escapeStart {
			break
		}
		key |= uint64(b*kind) << (filled % 64)
		if filled += 8 * kind; filled == 64 {
			return key, true
		}
	}
	return 0, false
}

// sample returns a text's first letters, and how far it has read for them.
func (r *reading) sample(text []byte) (key uint64, read int) {
	var room [2 * sampleSize]byte
	letters, rest := room[:0], text
	for len(letters) < sampleSize && len(rest) > 0 {
		letters, rest = r.appendLetters(letters, rest, sampleSize)
	}
	return binary.LittleEndian.Uint64(room[:]), len(text) - len(rest)
}

// leads yields, in no order, the offset of each capital and of each escape that may stand for one.
func leads(text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, start := range []byte("%&") {
			for at := 0; ; at++ {
				gap := bytes.IndexByte(text[at:], start)
				if gap < 0 {
					break
				}
				if at += gap; !yield(at) {
					return
				}
			}
		}
		// A sample is too long to start in the last few bytes.
		for at := nextLead(text, 0); at+sampleSize <= len(text); at = nextLead(text, at+1) {
			if !yield(at) {
				return
			}
		}
	}
}

// nextLead passes eight bytes at a time, up to a capital, a \u00 or the last few bytes.
func nextLead(text []byte, at int) int {
	const each = 0x0101010101010101
	rest := text[at:]
	for ; len(rest) > 11; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		// The first sum sets a byte's high bit from A on, and the second past Z.
		low := word & (each * 0x7f)
		capitals := (low + each*(0x80-'A')) &^ (low + each*(0x7f-'Z') | word)
		// A byte is zero where a backslash has a 0 three places on, and then gains its high bit when one is taken from it.
		differs := (word ^ each*'\\') | (binary.LittleEndian.Uint64(rest[3:]) ^ each*'0')
		if found := (capitals | (differs-each)&^differs) & (each * 0x80); found != 0 {
			return len(text) - len(rest) + bits.TrailingZeros64(found)/8
		}
	}
	return len(text) - len(rest)
}

// Package secrets finds the gateway's own secrets in a text, however they are spelled.
//
// wp_authenticate_application_password drops every character of a password that is not a letter
// or a digit, so a secret is known here by those alone. A search takes time in proportion to the text,
// whatever the number of secrets, and its time tells a guess from a wrong one only once eight letters in a row are right.
package secrets

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// shortest keeps a common word from counting as a secret.
	shortest = 12
	// sampleSize is the number of letters that a search looks up at a time.
	sampleSize = 8
	filterBits = 14
	chunkSize  = 4 << 10
)

// Set is some secrets. It is safe for concurrent use.
type Set struct {
	// samples holds the last stride samples of each secret. A search samples a text once in every
	// stride letters, and so meets one of them. A secret's end is used because its start may be well known.
	samples map[uint64][]sample
	stride  int
	// anchors holds one sample of each secret that starts with a capital. It is nil if a secret has none.
	anchors map[uint64]bool
	// filter spares nearly every sample of a text the look-up in samples or anchors.
	filter  [1 << filterBits]bool
	longest int
	// verbatim holds the secrets that have too few letters to be known by them.
	verbatim [][]byte
	more     atomic.Pointer[Set]
}

// sample is a place in a secret's letters.
type sample struct {
	letters []byte
	at      int
}

// New returns the set of those values that are long enough to be searched for.
func New(values ...string) *Set {
	s := &Set{samples: map[uint64][]sample{}, anchors: map[uint64]bool{}, stride: chunkSize}
	var all [][]byte
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		switch letters := lettersOf(value); {
		case len(value) < shortest:
		case len(letters) < sampleSize:
			s.verbatim = append(s.verbatim, []byte(value))
		default:
			all = append(all, letters)
			s.stride = min(s.stride, len(letters)-sampleSize+1)
			s.longest = max(s.longest, len(letters))
		}
	}
	for _, letters := range all {
		for back := range s.stride {
			at := len(letters) - sampleSize - back
			key := binary.LittleEndian.Uint64(letters[at:])
			s.samples[key] = append(s.samples[key], sample{letters, at})
			s.filter[slot(key)] = true
		}
		if key, ok := anchorOf(letters); ok && s.anchors != nil {
			s.anchors[key], s.filter[slot(key)] = true, true
		} else {
			s.anchors = nil
		}
	}
	return s
}

// Extend has the set also find the secrets of another, in place of the last that it was given. That may be nil.
func (s *Set) Extend(more *Set) { s.more.Store(more) }

// slot is Fibonacci hashing.
func slot(key uint64) uint64 { return key * 0x9e3779b97f4a7c15 >> (64 - filterBits) }

// In reports whether any text holds one of the secrets.
func (s *Set) In(text []byte) bool { return s.search(text, literal, asJSON, asURL, asAnything) }

// InString is In for a string.
func (s *Set) InString(text string) bool { return len(text) >= sampleSize && s.In([]byte(text)) }

// InJSON is a quicker In for JSON, where a backslash always starts an escape.
func (s *Set) InJSON(text []byte) bool { return s.search(text, asJSON, asAnything) }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *Set) search(text []byte, readings ...*reading) bool {
	if slices.ContainsFunc(s.verbatim, func(secret []byte) bool { return bytes.Contains(text, secret) }) {
		return true
	}
	if more := s.more.Load(); more != nil && more.search(text, readings...) {
		return true
	}
	if s.longest == 0 || !s.mayHold(text, readings) {
		return false
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], s.longest+chunkSize)
	for i, r := range readings {
		// Without its escapes, a text reads as it did before.
		if i > 0 && !r.mayDiffer(text) {
			continue
		}
		letters := (*buffer)[:0]
		for rest := text; len(rest) > 0; {
			// A secret may have begun in the chunk before.
			letters = append(letters[:0], letters[max(len(letters)-s.longest, 0):]...)
			letters, rest = r.appendLetters(letters, rest, chunkSize)
			if s.among(letters) {
				return true
			}
		}
	}
	return false
}

func (s *Set) among(letters []byte) bool {
	for i := 0; i+sampleSize <= len(letters); i += s.stride {
		key := binary.LittleEndian.Uint64(letters[i:])
		if !s.filter[slot(key)] {
			continue
		}
		for _, found := range s.samples[key] {
			start := i - found.at
			end := start + len(found.letters)
			if start >= 0 && end <= len(letters) && subtle.ConstantTimeCompare(letters[start:end], found.letters) == 1 {
				return true
			}
		}
	}
	return false
}

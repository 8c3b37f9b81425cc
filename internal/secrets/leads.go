package secrets

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// Reading every letter of a text is slow, and nearly every text holds no secret. So a search first
// looks for each secret's lead: one of its last samples, chosen for a first letter that few texts have.
// A text that holds the secret has that letter, or an escape that stands for it, and the rest of the lead after it.

// rarestFirst orders the letters by how seldom a site's replies hold them.
const rarestFirst = "QZXJKVYWFBRNOMGLUCDIAHSEPTzqjxk876954321vbwy0gfmudchlpnsiroate"

// probeCost is about how many bytes could be read in the time that it takes to start reading.
const probeCost = 16

// addLead chooses among a secret's last samples only, because its start may be well known.
func (s *Set) addLead(letters []byte) {
	tail := letters[max(len(letters)-2*sampleSize, 0):]
	first := slices.MinFunc(tail[:len(tail)-sampleSize+1], func(a, b byte) int {
		return strings.IndexByte(rarestFirst, a) - strings.IndexByte(rarestFirst, b)
	})
	s.leads[binary.LittleEndian.Uint64(tail[bytes.IndexByte(tail, first):])] = true
	if bytes.IndexByte(s.initials, first) < 0 {
		s.initials = append(s.initials, first)
	}
}

// mayHold is false only for a text that has no secret's lead in any of the readings.
func (s *Set) mayHold(text []byte, readings []*reading) bool {
	p := prober{Set: s, readings: readings, budget: len(text) + chunkSize}
	for _, initial := range s.initials {
		if p.atEach(text, initial) {
			return true
		}
	}
	return p.atEach(text, '%') || p.atEntities(text) || p.atJSONEscapes(text)
}

// prober reads a few letters wherever a lead may start.
type prober struct {
	*Set
	readings []*reading
	// budget ends the probing of a text that is quicker to read whole.
	budget int
}

func (p *prober) atEach(text []byte, first byte) bool {
	for at := bytes.IndexByte(text, first); at >= 0; at = bytes.IndexByte(text, first) {
		if p.probe(text[at:]) {
			return true
		}
		text = text[at+1:]
	}
	return false
}

// atEntities probes at each "&#". An entity with a name is never a letter.
func (p *prober) atEntities(text []byte) bool {
	for at := bytes.IndexByte(text, '#'); at >= 0; at = bytes.IndexByte(text, '#') {
		if at > 0 && text[at-1] == '&' && p.probe(text[at-1:]) {
			return true
		}
		text = text[at+1:]
	}
	return false
}

// atJSONEscapes probes at each \u00. PHP's JSON is full of backslashes, so this tests eight places
// at a time for one that has a zero three bytes after it.
func (p *prober) atJSONEscapes(text []byte) bool {
	const each = 0x0101010101010101
	for ; len(text) >= 11; text = text[8:] {
		differs := (binary.LittleEndian.Uint64(text) ^ each*'\\') | (binary.LittleEndian.Uint64(text[3:11]) ^ each*'0')
		if hasZeroByte := (differs-each)&^differs&(each*0x80) != 0; hasZeroByte && p.atEscapesBefore(text, 8) {
			return true
		}
	}
	return false // What is left is too short for an escape and the rest of a lead.
}

func (p *prober) atEscapesBefore(text []byte, end int) bool {
	for at := range end {
		if text[at] == '\\' && text[at+1] == 'u' && p.probe(text[at:]) {
			return true
		}
	}
	return false
}

// probe reports whether the text starts with a lead, or the budget is spent.
func (p *prober) probe(text []byte) bool {
	p.budget -= probeCost
	if !isLetter(text[0]) {
		// An escape that is a letter in any reading is that letter in this one.
		if letter, _ := asAnything.unescape(text); bytes.IndexByte(p.initials, letter) < 0 {
			return p.budget < 0
		}
	}
	var room [sampleSize]byte
	for _, r := range p.readings {
		letters, rest := room[:0], text
		for len(letters) < sampleSize && len(rest) > 0 {
			letters, rest = r.appendLetters(letters, rest, sampleSize-len(letters))
		}
		p.budget -= len(text) - len(rest)
		if p.budget < 0 || len(letters) == sampleSize && p.leads[binary.LittleEndian.Uint64(letters)] {
			return true
		}
	}
	return false
}

package passage

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file tells whether edits do to one text what they were seen to do to another.

// Digest identifies the places that edits replace: once with the word before each, and once with the word after.
type Digest struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// Matches reports whether the edits meet the same places in both texts. The words on one side
// may differ, as after an edit of the next passage. If both do, the passage stands somewhere else.
func (d Digest) Matches(other Digest) bool { return d.Before == other.Before || d.After == other.After }

type digester struct{ before, after hash.Hash }

func newDigester() digester { return digester{sha256.New(), sha256.New()} }

func (d digester) sum() Digest {
	return Digest{hex.EncodeToString(d.before.Sum(nil)), hex.EncodeToString(d.after.Sum(nil))}
}

// add notes a place's bytes, the letters that touch it, and whether its replacement stands around it already.
func (d digester) add(edit int, content string, place span, replacement string) {
	const longestNeighbour = 32
	met := content[place.start:place.end]
	growth := max(len(replacement)-len(met), 0)
	isMade := strings.Contains(content[max(place.start-growth, 0):min(place.end+growth, len(content))], replacement)

	before := content[max(place.start-longestNeighbour, 0):place.start]
	after := content[place.end:min(place.end+longestNeighbour, len(content))]
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	before = before[len(strings.TrimRightFunc(strings.TrimRightFunc(before, isNotInWord), isInWord)):]
	after = after[:len(after)-len(strings.TrimLeftFunc(strings.TrimLeftFunc(after, isNotInWord), isInWord))]

	same := fmt.Sprint(edit, isMade && growth > 0, ifInWord(last), ifInWord(next), len(met))
	fmt.Fprintf(d.before, "%s %s %d %s", same, met, len(before), before)
	fmt.Fprintf(d.after, "%s %s %d %s", same, met, len(after), after)
}

func isInWord(r rune) bool    { return unicode.IsLetter(r) || unicode.IsDigit(r) }
func isNotInWord(r rune) bool { return !isInWord(r) }

func ifInWord(r rune) rune {
	if isInWord(r) {
		return r
	}
	return 0
}

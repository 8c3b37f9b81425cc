// Package delta describes one text as pieces of another, so that keeping both takes only the room of their difference.
package delta

import "bytes"

// Patch makes a text out of the base that it was made for.
type Patch []piece

// piece is new text, followed by a run of the base.
type piece struct {
	Text   []byte `json:"text,omitzero"`
	From   int    `json:"from,omitzero"`
	Length int    `json:"length,omitzero"`
}

// block is the length of the runs that are looked up in the base. A shorter match would save little.
const block = 128

// Make returns the patch that turns base into target. It takes linear time, and shares target's memory.
func Make(base, target []byte) Patch {
	blocks := make(map[uint64]int, len(base)/block)
	for at := len(base)/block*block - block; at >= 0; at -= block {
		blocks[hashOf(base[at:at+block])] = at
	}
	var patch Patch
	// Following the base from its start keeps a text that repeats itself in few pieces.
	if length := CommonPrefix(base, target); length >= block {
		patch = append(patch, piece{Length: length})
		target = target[length:]
	}
	for len(target) > 0 {
		at, from := findBlock(base, target, blocks)
		if at < 0 {
			return append(patch, piece{Text: target})
		}
		for at > 0 && from > 0 && target[at-1] == base[from-1] {
			at, from = at-1, from-1
		}
		length := CommonPrefix(base[from:], target[at:])
		patch = append(patch, piece{Text: target[:at], From: from, Length: length})
		target = target[at+length:]
	}
	return patch
}

// Apply returns the text. base must be the one that the patch was made for.
func (p Patch) Apply(base []byte) []byte {
	var text []byte
	for _, piece := range p {
		text = append(text, piece.Text...)
		text = append(text, base[piece.From:piece.From+piece.Length]...)
	}
	return text
}

// findBlock returns the first place in target that holds a block of base, and that block's place, or -1.
// It rolls the hash along as Rabin and Karp do.
func findBlock(base, target []byte, blocks map[uint64]int) (at, from int) {
	if len(target) < block {
		return -1, 0
	}
	hash := hashOf(target[:block])
	for at = 0; ; at++ {
		if from, ok := blocks[hash]; ok && bytes.Equal(base[from:from+block], target[at:at+block]) {
			return at, from
		}
		if at+block == len(target) {
			return -1, 0
		}
		hash = hash*prime + uint64(target[at+block]) - leaving*uint64(target[at])
	}
}

const prime = 1099511628211

// leaving is the weight of the byte that has just left the block.
var leaving = hashOf(append([]byte{1}, make([]byte, block)...))

func hashOf(text []byte) (hash uint64) {
	for _, c := range text {
		hash = hash*prime + uint64(c)
	}
	return hash
}

// CommonPrefix returns how many bytes two texts share at their start.
func CommonPrefix[Text string | []byte](a, b Text) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

package rawjson

import (
	"encoding/binary"
	"math/bits"
)

// The rows of a list mostly differ only in some of their values. So a row is first compared with
// an earlier one, which is much quicker than parsing it, and only the values that differ are checked.

// model is the last row that was checked in full.
type model struct {
	start, end int
	// The row's own marks run from firstMark up to endMark.
	firstMark, endMark int
	leaves             []leaf
}

// leaf is the place of a member's value that has no members within it.
type leaf struct{ start, end int }

// shift says how much further on a row has what its model has, up to an offset of the model.
type shift struct{ before, by int }

func (c *checker) listRow(at int) int {
	if end := c.rowLikeModel(at); end != invalid {
		c.copyMarks()
		return end
	}
	c.model = model{start: at, firstMark: len(c.marks), leaves: c.model.leaves[:0]}
	end := c.markedValue(at, at, at, Top.InArray())
	c.model.end, c.model.endMark = end, len(c.marks)
	return end
}

// rowLikeModel returns invalid unless the row is its model with other leaves, each of them valid.
func (c *checker) rowLikeModel(at int) int {
	text, leaves, marks := c.text, c.model.leaves, len(c.marks)
	if len(leaves) == 0 {
		return invalid
	}
	c.shifts = c.shifts[:0]
	for from, next := c.model.start, 0; ; next++ {
		by := at - from
		from += sharedStart(text[from:c.model.end], text[at:])
		if from == c.model.end {
			c.shifts = append(c.shifts, shift{from + 1, by})
			return from + by
		}
		// A number that has grown differs only just past its end.
		for next < len(leaves) && leaves[next].end < from {
			next++
		}
		if next == len(leaves) || leaves[next].start > from {
			return invalid
		}
		if differs := leaves[next]; text[differs.start] == '"' && differs.start < from && from < differs.end {
			at = checkString(text, lastWholeCharacter(text, differs.start, from)+by)
		} else {
			at = c.value(differs.start+by, c.row)
		}
		from = leaves[next].end
		if hasMembers := len(c.model.leaves) > len(leaves); hasMembers || at == invalid {
			c.marks = c.marks[:marks]
			return invalid
		}
		c.shifts = append(c.shifts, shift{from, by})
	}
}

// lastWholeCharacter returns an offset in a valid string, below limit and near it, after which no escape is under way.
func lastWholeCharacter(text []byte, quote, limit int) int {
	for at := limit - 1; at > max(quote, limit-len(`\u0000`)); at-- {
		if text[at] == '\\' {
			for text[at] == '\\' {
				at--
			}
			return at
		}
	}
	return limit - 1
}

// copyMarks gives the row that was just compared the marks of its model.
//
//nolint:gosec // The offsets are below maxOutlined.
func (c *checker) copyMarks() {
	first := len(c.marks)
	c.marks = append(c.marks, c.marks[c.model.firstMark:c.model.endMark]...)
	marks, shifts := c.marks[first:], c.shifts
	for i := range marks {
		m := &marks[i]
		for int(m.value) >= shifts[0].before {
			shifts = shifts[1:]
		}
		last := 0
		for int(m.end) >= shifts[last].before {
			last++
		}
		by := int32(shifts[0].by)
		m.name, m.nameEnd, m.value, m.end = m.name+by, m.nameEnd+by, m.value+by, m.end+int32(shifts[last].by)
	}
}

// sharedStart counts the bytes that two texts start with alike.
func sharedStart(a, b []byte) (n int) {
	size := min(len(a), len(b))
	a, b = a[:size:size], b[:size:size]
	for ; n <= size-8; n += 8 {
		if differs := binary.LittleEndian.Uint64(a[n:n+8]) ^ binary.LittleEndian.Uint64(b[n:n+8]); differs != 0 {
			return n + bits.TrailingZeros64(differs)/8
		}
	}
	for n < size && a[n] == b[n] {
		n++
	}
	return n
}

package console

import (
	"regexp"
	"slices"
	"strings"
)

// The kinds of piece.
const (
	same    = "same"
	removed = "removed"
	added   = "added"
	folded  = "folded" // unchanged, and too long to show at first
)

// piece is a stretch of one text or of both.
type piece struct{ Kind, Text string }

// The bounds of a diff. Past any of them a stretch is shown as removed and added whole,
// which is coarser, and hides nothing.
const (
	maxEdits     = 600
	maxSteps     = 4_000_000
	maxLines     = 50_000
	maxWordBytes = 256 << 10
)

// word keeps a word's joiners and soft hyphens with it, and an emoji whole, since apart they would be shown as escapes.
var word = regexp.MustCompile(`(?s)[\p{Han}\p{Hiragana}\p{Katakana}]\pM*|[\pL\pM\pN\x{ad}\x{200c}\x{200d}]+|\s+|.(?:[\pM\x{1f3fb}-\x{1f3ff}\x{e0020}-\x{e007f}]|\x{200d}.)*`)

// differ spends one allowance of work on all of a page's texts.
type differ struct{ steps, wordBytes int }

// diff compares by line, and then by word within the lines that differ.
func (d *differ) diff(from, to string) []piece {
	var pieces []piece
	lines := replaced(from, to)
	if strings.Count(from, "\n")+strings.Count(to, "\n") <= maxLines {
		lines = d.edits(slices.Collect(strings.Lines(from)), slices.Collect(strings.Lines(to)))
	}
	for i := 0; i < len(lines); i++ {
		if lines[i].Kind == removed && i+1 < len(lines) && lines[i+1].Kind == added {
			pieces = append(pieces, d.words(lines[i].Text, lines[i+1].Text)...)
			i++
		} else {
			pieces = append(pieces, lines[i])
		}
	}
	return merged(pieces)
}

func (d *differ) words(from, to string) []piece {
	// Cut at spaces, so that the common ends hold only whole words.
	start := 0
	for start < min(len(from), len(to)) && from[start] == to[start] {
		start++
	}
	start = strings.LastIndexAny(from[:start], " \n") + 1
	end := 0
	for start+end < min(len(from), len(to)) && from[len(from)-1-end] == to[len(to)-1-end] {
		end++
	}
	if space := strings.IndexAny(from[len(from)-end:], " \n"); space >= 0 {
		end -= space
	} else {
		end = 0
	}
	a, b := from[start:len(from)-end], to[start:len(to)-end]
	middle := replaced(a, b)
	if size := len(a) + len(b); d.wordBytes+size <= maxWordBytes {
		d.wordBytes += size
		middle = d.edits(word.FindAllString(a, -1), word.FindAllString(b, -1))
	}
	return slices.Concat([]piece{{same, from[:start]}}, middle, []piece{{same, from[len(from)-end:]}})
}

func replaced(from, to string) []piece { return merged([]piece{{removed, from}, {added, to}}) }

// edits is Myers's greedy algorithm. rounds[n][i] is how far into a the best path of n edits, i of them removals, comes.
func (d *differ) edits(a, b []string) []piece {
	var rounds [][]int
	for n := 0; n <= maxEdits && d.steps < maxSteps; n++ {
		round := make([]int, n+1)
		for i := range round {
			x, _ := lastEdit(rounds, i)
			y := x + n - 2*i
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x, y, d.steps = x+1, y+1, d.steps+1
			}
			round[i] = x
			d.steps++
			if x == len(a) && y == len(b) {
				return traceBack(a, b, rounds, i)
			}
		}
		rounds = append(rounds, round)
	}
	return replaced(strings.Join(a, ""), strings.Join(b, ""))
}

// lastEdit returns the edit that best extends the rounds to a path with i removals, and the place in a after it.
func lastEdit(rounds [][]int, i int) (x int, kind string) {
	n := len(rounds)
	switch {
	case n == 0:
		return 0, same
	case i == 0 || i < n && rounds[n-1][i-1] < rounds[n-1][i]:
		return rounds[n-1][i], added
	}
	return rounds[n-1][i-1] + 1, removed
}

func traceBack(a, b []string, rounds [][]int, i int) []piece {
	var pieces []piece
	for end, n := len(a), len(rounds); n >= 0; n-- {
		x, kind := lastEdit(rounds[:n], i)
		pieces = append(pieces, piece{same, strings.Join(a[x:end], "")})
		switch kind {
		case added:
			pieces, end = append(pieces, piece{added, b[x+n-2*i-1]}), x
		case removed:
			pieces, end, i = append(pieces, piece{removed, a[x-1]}), x-1, i-1
		}
	}
	slices.Reverse(pieces)
	return merged(pieces)
}

// merged joins neighbours, so that each change is one removal and then one addition.
// A lone space between two changes becomes part of them, so that a phrase reads as one.
func merged(pieces []piece) (all []piece) {
	pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.Text == "" })
	texts := map[string][]string{}
	flush := func(kinds ...string) {
		for _, kind := range kinds {
			if texts[kind] != nil {
				all = append(all, piece{kind, strings.Join(texts[kind], "")})
				delete(texts, kind)
			}
		}
	}
	for i, p := range pieces {
		if p == (piece{same, " "}) && texts[removed] != nil && texts[added] != nil && i+1 < len(pieces) && pieces[i+1].Kind != same {
			texts[removed], texts[added] = append(texts[removed], " "), append(texts[added], " ")
			continue
		}
		if p.Kind == same {
			flush(removed, added)
		} else {
			flush(same)
		}
		texts[p.Kind] = append(texts[p.Kind], p.Text)
	}
	flush(same, removed, added)
	return all
}

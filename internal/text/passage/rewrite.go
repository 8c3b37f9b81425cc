package passage

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// This file keeps the stored spelling of what an edit leaves as it is.

// mostDifferences bounds the work of comparing two texts, in tokens added and removed.
// Beyond it, only their common start and end keep the stored spelling.
const mostDifferences = 1000

// token is a word, or one other character.
type token struct {
	spelling string
	// inMarkup is set within a tag or a shortcode, where a curly quote from the prose would break an attribute.
	inMarkup bool
}

// tokens divides all spellings of a passage alike.
func tokens(text string) (all []token) {
	first := strings.IndexAny(text, "<>[]")
	inMarkup := first >= 0 && (text[first] == '>' || text[first] == ']')
	start, inWord := 0, false
	for at := 0; at < len(text); {
		plain, size := character(text[at:])
		r, _ := utf8.DecodeRuneInString(plain)
		continues := inWord && unicode.IsLetter(r)
		if !continues {
			start = at
			all = append(all, token{inMarkup: inMarkup})
		}
		at, inWord = at+size, unicode.IsLetter(r)
		all[len(all)-1].spelling = text[start:at]
		inMarkup = r == '<' || r == '[' || inMarkup && r != '>' && r != ']'
	}
	return all
}

// rewriter returns a function that makes, of any spelling of oldText, newText in that spelling.
func rewriter(oldText, newText string) func(stored string) string {
	compare := sync.OnceValues(func() ([]token, map[int]int) {
		after := tokens(newText)
		return after, common(tokens(oldText), after)
	})
	return func(stored string) string {
		after, kept := compare()
		spelt := tokens(stored)
		var rewritten strings.Builder
		for i, t := range after {
			if at, isKept := kept[i]; isKept && at < len(spelt) {
				t = spelt[at]
			}
			rewritten.WriteString(t.spelling)
		}
		return rewritten.String()
	}
}

// common gives, for each token of b that a longest common subsequence has, its index in a.
func common(a, b []token) map[int]int {
	kept := map[int]int{}
	head := 0
	for ; head < min(len(a), len(b)) && a[head] == b[head]; head++ {
		kept[head] = head
	}
	for head < min(len(a), len(b)) && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
		kept[len(b)] = len(a)
	}
	align(a[head:], b[head:], func(inA, inB int) { kept[head+inB] = head + inA })
	return kept
}

// align is Myers's algorithm. rounds[d][i] is how far into a the best path gets that removes i tokens and adds d-i.
func align(a, b []token, keep func(inA, inB int)) {
	var rounds [][]int
	// enter returns where in a that path is after its last difference, and the index in the round before from which it came.
	enter := func(d, i int) (x, from int) {
		switch {
		case d == 0:
			return 0, 0
		case i == 0 || i < d && rounds[d-1][i-1] < rounds[d-1][i]:
			return rounds[d-1][i], i
		}
		return rounds[d-1][i-1] + 1, i - 1
	}
	for d := 0; d <= mostDifferences; d++ {
		rounds = append(rounds, make([]int, d+1))
		for i := range d + 1 {
			x, _ := enter(d, i)
			y := x + d - 2*i
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x, y = x+1, y+1
			}
			if rounds[d][i] = x; x < len(a) || y < len(b) {
				continue
			}
			for d, round := range slices.Backward(rounds) {
				x, from := enter(d, i)
				for ; x < round[i]; x++ {
					keep(x, x+d-2*i)
				}
				i = from
			}
			return
		}
	}
}

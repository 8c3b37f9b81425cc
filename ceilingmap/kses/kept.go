package kses

import (
	"iter"
	"slices"
	"strings"
)

// This file tells what an edit adds to a stored text from what it keeps.
//
// Both texts are cut into pieces and the plain markup between them. Plain markup passes every check, and leaves
// a browser's tokenizer as it found it, however much of it WordPress drops. A piece is all else: a forbidden
// construct, or an allowed one that changes how others are read. It is kept if the stored text has the same
// bytes in the same surroundings. Code, styles and what a script reads must also stay in their order. Where it
// is in doubt how far a piece reaches, it reaches to the end of the text, or is the whole text.

// added yields the constructs of the pieces that are not kept.
func (s *scanner) added(stored, sent string) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		if s.firstConstruct(sent, 0, len(sent)) < 0 {
			return
		}
		added, removed, keepsFault := []piece{{end: len(sent)}}, []piece(nil), false
		if s.firstConstruct(stored, 0, len(stored)) >= 0 {
			added, removed, keepsFault = s.compare(stored, sent)
		}
		missing := s.countConstructs(stored, removed)
		line, counted := 1, 0
		report := func(at int, construct string) bool {
			line, counted = line+strings.Count(sent[counted:at], "\n"), at
			missing[construct]--
			fault := Fault{Construct: construct, Line: line, Stored: missing[construct] >= 0, onwards: sent[at:]}
			if missing[construct] <= 0 {
				delete(missing, construct)
			}
			return yield(fault)
		}
		for _, p := range added {
			// Allowed markup matters only for what it does to a stored construct.
			if p.cause != "" && (keepsFault || p.isFaulty && len(missing) > 0) && !report(p.start, p.cause) {
				return
			}
			for at, construct := range s.constructs(sent, p.start, p.end) {
				if !report(at, construct) {
					return
				}
			}
		}
	}
}

// compare returns the pieces that only one of the texts has, and whether a forbidden one is in both.
func (s *scanner) compare(stored, sent string) (added, removed []piece, keepsFault bool) {
	after := s.pieces(sent, nil)
	scripts := readersIn(sent, after)
	if scripts != nil {
		after = s.pieces(sent, scripts)
	}
	before := s.pieces(stored, scripts)

	type identity struct {
		bytes        string
		surroundings digest
	}
	places := map[identity][]int{}
	for i, p := range before {
		id := identity{stored[p.start:p.end], p.surroundings}
		places[id] = append(places[id], i)
	}
	isKept := make([]bool, len(before))
	next := 0 // the first stored piece that can still be kept among those whose order matters
	for _, p := range after {
		id := identity{sent[p.start:p.end], p.surroundings}
		candidates, isOrdered := places[id], p.isRead || code.MatchString(id.bytes) || strings.Contains(lower(id.bytes), "<style")
		for isOrdered && len(candidates) > 0 && candidates[0] < next {
			candidates = candidates[1:]
		}
		if len(candidates) == 0 {
			places[id], added = nil, append(added, p)
			continue
		}
		if isOrdered {
			next = candidates[0] + 1
		}
		places[id], isKept[candidates[0]], keepsFault = candidates[1:], true, keepsFault || p.isFaulty
	}
	for i, p := range before {
		if !isKept[i] {
			removed = append(removed, p)
		}
	}
	return withoutEndTags(sent, added), removed, keepsFault
}

// withoutEndTags leaves out an end tag whose start tag is named already.
func withoutEndTags(text string, pieces []piece) []piece {
	opened := set{}
	return slices.DeleteFunc(pieces, func(p piece) bool {
		name, isEnd := tagName(text[p.start:p.end])
		if !isEnd {
			opened[name] = opened[name] || p.isFaulty
		}
		return isEnd && opened[name] && p.end-p.start == len("</>")+len(name)
	})
}

func (s *scanner) countConstructs(text string, pieces []piece) map[string]int {
	counts := map[string]int{}
	for _, p := range pieces {
		for _, construct := range s.constructs(text, p.start, p.end) {
			if counts[construct]++; len(counts) > maxParts {
				return counts
			}
		}
	}
	return counts
}

package kses

import (
	"iter"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/text"
)

// Fault is a construct at its place in a text.
type Fault struct {
	Construct string
	// Line counts from 1. It is 0 in a text that has no lines, such as JSON.
	Line int
	// Stored is set if the stored text has such a construct too, but not with these bytes in these surroundings.
	Stored bool

	onwards string // the text from the construct on
}

// Quote is the start of the construct as it was sent, short and printable, or "".
func (f Fault) Quote() string {
	if f.onwards == "" {
		return ""
	}
	start := text.Shorten(f.onwards, 60)
	if end := strings.IndexAny(start, ">\n"); end >= 0 {
		start = strings.TrimSuffix(start[:end+1], "\n")
	}
	return strconv.Quote(start)
}

// Faults yields the forbidden constructs that a text has by the doing of whoever sends it in place of
// the stored one. For a new text, stored is "".
type Faults func(stored, sent string) iter.Seq[Fault]

// ContentFaults is Faults for the fields of [Rules.Content].
func (r *Rules) ContentFaults(stored, sent string) iter.Seq[Fault] {
	// WordPress reads such a text as one JSON value, so no part of it stands alone.
	if found := r.globalStylesPost(sent); found != "" && sent != stored {
		return func(yield func(Fault) bool) { yield(Fault{Construct: found}) }
	}
	return r.faults(stored, sent, r.post)
}

// TitleFaults is Faults for a title.
func (r *Rules) TitleFaults(stored, sent string) iter.Seq[Fault] {
	return r.faults(stored, sent, r.title)
}

// CommentFaults is Faults for a comment or a note (pre_comment_content).
func (r *Rules) CommentFaults(stored, sent string) iter.Seq[Fault] {
	return r.faults(stored, sent, r.comment)
}

// Disturbs tells whether a change to one of a post's other texts may change how a forbidden construct in its content is read.
// A theme shows that text before or after the content. content is called only for a change that involves markup.
func (r *Rules) Disturbs(stored, sent string, content func() string) bool {
	if stored == sent || !strings.ContainsAny(stored+sent, "<[") {
		return false
	}
	beside := content()
	if r.Content(beside) == "" {
		return false
	}
	page := func(text string) string { return beside + "<p>" + text + "</p>" + beside }
	for range r.faults(page(stored), page(sent), r.post) {
		return true
	}
	return false
}

// faults reads both texts as they are, and again as stored by code that forgets wp_slash.
func (r *Rules) faults(stored, sent string, allowed elements) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		s, passes := &scanner{Rules: r, allowed: allowed}, true
		for fault := range s.added(stored, sent) {
			if passes = false; !yield(fault) {
				return
			}
		}
		if !passes || !strings.Contains(sent, `\`) {
			return
		}
		s.unslashed = true
		for fault := range s.added(stripSlashes(stored), stripSlashes(sent)) {
			fault.Construct += ", once backslashes are stripped"
			if !yield(fault) {
				return
			}
		}
	}
}

// constructs yields each forbidden construct that starts in text[from:to], with its offset. An element
// is named once: not again for its end tag, nor for the code or the drawing that it holds.
func (s *scanner) constructs(text string, from, to int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var found []string
		all := *s
		all.also = func(construct string) { found = append(found, construct) }
		opened, endless := set{}, set{}
		for at := from; at < to; at++ {
			if text[at] != '<' && !isControl(text[at]) {
				continue
			}
			found = found[:0]
			if last := all.construct(text[at:]); last != "" {
				found = append(found, last)
			}
			if len(found) == 0 {
				continue
			}
			name, isEnd := tagName(text[at:])
			if isEnd && opened[name] {
				continue
			}
			for _, construct := range found {
				if !yield(at, construct) {
					return
				}
			}
			if name == "" || isEnd || s.allowed[name] != nil {
				continue
			}
			if len(opened) < maxParts {
				opened[name] = true
			}
			if (rawTextElements[name] || name == "svg" || name == "math") && !endless[name] {
				end := endTag(text[at:to], name)
				endless[name], at = end < 0, at+max(end, 0)
			}
		}
	}
}

// firstConstruct returns the offset of the first forbidden construct in text[from:to], or -1.
func (s *scanner) firstConstruct(text string, from, to int) int {
	for at := from; at < to; at++ {
		if (text[at] == '<' || isControl(text[at])) && s.construct(text[at:]) != "" {
			return at
		}
	}
	return -1
}

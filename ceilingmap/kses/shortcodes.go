package kses

import (
	"regexp"
	"strings"
)

// A shortcode can drop or escape all up to its closer (get_shortcode_regex). The gateway cannot know which
// names a site has registered, so it takes every name for one.

// shortcodes holds each opener and closer of a text.
type shortcodes struct {
	uses []shortcode
	// run numbers the stretches of text that WordPress shows or drops as a whole.
	run int
}

type shortcode struct {
	at         int
	text, name string
	run        int
	isCloser   bool
	// isBuried is set inside a tag, a comment or a piece, where it may or may not count.
	isBuried bool
	// inAddress is set if it ends a URL, which an embed may replace.
	inAddress    bool
	surroundings digest
}

func newShortcode(text string, at, run int) shortcode {
	rest, isCloser := strings.CutPrefix(strings.TrimLeft(text, "["), "/")
	name, _ := span(rest, isSlug)
	return shortcode{at: at, text: text, name: name, run: run, isCloser: isCloser}
}

func (s *shortcodes) interrupt() { s.run++ }

// opensShortcode tells whether a name follows the "[" that starts the text, or may once a block is rendered.
func opensShortcode(text string) bool {
	return len(text) > 1 && !isSpace(text[1]) && text[1] != ']' && text[1] != '&' && (text[1] != '<' || !opensTag(text[1:]))
}

// hasOpenBracket tells whether a shortcode that starts in the text would end after it.
func hasOpenBracket(text string) bool {
	for at := strings.LastIndexByte(text, ']') + 1; at < len(text); at++ {
		if text[at] == '[' && opensShortcode(text[at:]) {
			return true
		}
	}
	return false
}

// bury notes the shortcodes in a tag, a comment or a piece.
func (s *shortcodes) bury(text string, at int) {
	s.interrupt()
	for i := 0; i < len(text) && len(s.uses) <= maxParts; i++ {
		if text[i] == '<' || text[i] == '>' {
			s.interrupt()
		} else if text[i] == '[' && opensShortcode(text[i:]) && text[i+1] != '[' {
			_, rest := span(strings.TrimPrefix(text[i+1:], "/"), isSlug)
			use := newShortcode(text[i:min(len(text)-len(rest)+1, len(text))], at, s.run)
			use.isBuried = true
			s.uses = append(s.uses, use)
		}
	}
	s.interrupt()
}

var escapedShortcode = regexp.MustCompile(`^\[\[[^\[\]<>\\\r\n]*\]\]`)

// bracket reads a "[" or "]" in plain text.
func (c *cutter) bracket(at int) int {
	rest := c.text[at:]
	switch {
	case rest[0] == ']' && c.head != nil:
		start := c.head.start
		c.head = nil
		c.noteShortcode(start, at+1)
	case rest[0] == ']':
	case c.head != nil:
		return c.takeRest(at)
	case strings.HasPrefix(rest, "[[") && escapedShortcode.MatchString(rest):
		end := at + strings.Index(rest, "]]") + len("]]")
		if c.firstConstruct(c.text, at, end) >= 0 {
			return c.takeRest(at)
		}
		c.noteShortcode(at, end)
		return end
	case opensShortcode(rest):
		c.head = new(c.pieceAt(at, changesReading))
	}
	return at + 1
}

func (c *cutter) noteShortcode(start, end int) {
	use := newShortcode(c.text[start:end], start, c.codes.run)
	use.surroundings = c.open.digest()
	from := 0
	if n := len(c.codes.uses); n > 0 {
		from, use.inAddress = min(c.codes.uses[n-1].at, start), c.codes.uses[n-1].inAddress
	}
	word := c.text[from:start]
	if gap := strings.LastIndexAny(word, spaces+">"); gap >= 0 {
		word, use.inAddress = word[gap:], false
	}
	use.inAddress = use.inAddress || strings.Contains(word, "://")
	c.codes.uses = append(c.codes.uses, use)
}

// marks returns the shortcodes that may wrap a piece, and whether one of those is buried. A name wraps
// none if it has no closer, or if it only comes in pairs with nothing but plain text inside.
func (s *shortcodes) marks() (marks []mark, isBuried bool) {
	closed, unpaired := set{}, set{}
	for i := 0; i < len(s.uses); i++ {
		use := s.uses[i]
		if i+1 < len(s.uses) && use.isClosedBy(s.uses[i+1]) {
			closed[use.name] = true
			i++
			continue
		}
		unpaired[use.name] = true
		closed[use.name] = closed[use.name] || use.isCloser
	}
	for _, use := range s.uses {
		if closed[use.name] && unpaired[use.name] {
			if use.inAddress {
				use.text = "://" + use.text
			}
			marks, isBuried = append(marks, mark{use.at, use.text, use.surroundings}), isBuried || use.isBuried
		}
	}
	return marks, isBuried
}

// names stands for the names of all the shortcodes, in their order.
func (s *shortcodes) names() (d digest) {
	for _, use := range s.uses {
		d = d.with(use.name)
	}
	return d
}

func (s shortcode) isClosedBy(next shortcode) bool {
	return !s.isCloser && next.text == "[/"+s.name+"]" && next.run == s.run && next.surroundings == s.surroundings
}

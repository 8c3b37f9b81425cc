package kses

import (
	"fmt"
	"strings"
)

// A scanner checks one text, and holds the buffers that its tags and blocks reuse.
type scanner struct {
	*Rules
	allowed   elements
	unslashed bool // the text has lost a level of backslashes, which may have broken its JSON
	nesting   int  // how many blocks hold this text in an attribute

	// also, if set, is given each forbidden attribute, so that one does not hide the next.
	also func(construct string)

	attributeNames []string
	json           *attributeReader
}

// markup mirrors wp_kses.
func (s *scanner) markup(text string) string {
	if found := controlCharacter(text); found != "" && !s.unslashed {
		return found
	}
	for {
		start := strings.IndexByte(text, '<')
		if start < 0 {
			return ""
		}
		if found := s.construct(text[start:]); found != "" {
			return found
		}
		text = text[start+1:]
	}
}

// construct checks what starts the text: a "<" or a control character.
func (s *scanner) construct(text string) string {
	switch {
	case text[0] != '<' && s.unslashed:
		return "" // It was \0 or \f in prose or code, and can mislead only inside markup.
	case text[0] != '<':
		return controlCharacter(text[:1])
	case strings.HasPrefix(text, "<!--"):
		return s.htmlComment(text)
	case opensTag(text):
		return s.tag(text)
	}
	return lessThan(text)
}

func isControl(c byte) bool { return c < ' ' && !isSpace(c) }

// controlCharacter mirrors wp_kses_no_null.
func controlCharacter(text string) string {
	for i := range len(text) {
		if c := text[i]; isControl(c) {
			return fmt.Sprintf("the control character %U", c)
		}
	}
	return ""
}

func opensTag(text string) bool {
	name := strings.TrimPrefix(text[1:], "/")
	return name != "" && isLetter(name[0])
}

// bracketed returns what kses takes for a tag at the "<" that starts the text. It is not closed when
// another "<" or the end comes first, and then kses escapes it (wp_pre_kses_less_than).
func bracketed(text string) (tag string, closed bool) {
	inside, rest := span(text[1:], func(c byte) bool { return c != '<' && c != '>' })
	if strings.HasPrefix(rest, ">") {
		return text[:len(inside)+2], true
	}
	return text[:len(inside)+1], false
}

// lessThan checks a "<" that opens neither a tag nor a comment. It must stay text when the page is
// put together: a shortcode, a block or the end of a synced pattern may vanish from behind it.
func lessThan(text string) string {
	tag, closed := bracketed(text)
	if closed {
		return "the text " + quote(tag) + ", which WordPress takes for a tag (write < as &lt;)"
	}
	next := text[1:]
	if skipSpace(next) == "" || strings.IndexByte(`/!?[\`, next[0]) >= 0 || isControl(next[0]) ||
		next[0] == '<' && (opensTag(next) || strings.HasPrefix(next, "<!")) {
		return "the < in " + quote(text) + ", which could open a tag (write it as &lt;)"
	}
	return ""
}

// readComment returns the body of the comment that starts the text, or a fault unless browsers, kses
// and the block parser all agree on where it ends.
func readComment(text string) (body, fault string) {
	body = text[len("<!--"):]
	if next := strings.Index(body, "<!--"); next >= 0 { // Looking no further keeps a run of openers linear.
		body = body[:min(len(body), next+len("<!--->"))]
	}
	body, _, closed := strings.Cut(body, "-->")
	switch {
	case strings.HasPrefix(text, "<!-->"), strings.HasPrefix(text, "<!--->"), strings.Contains(body, "--!>"):
		return "", "the wrongly closed comment " + quote(text)
	case !closed, strings.Contains(body, "<!--"):
		return "", "the unclosed comment " + quote(text)
	}
	return body, ""
}

// htmlComment checks the comment that starts the text.
func (s *scanner) htmlComment(text string) string {
	body, fault := readComment(text)
	switch {
	case fault != "":
		return fault
	case s.unslashed && controlCharacter(body) != "":
		return controlCharacter(body)
	case strings.Trim(body, "-") == "":
		return "the empty comment"
	}
	if name, rest, ok := blockWithAttributes(body); ok {
		return s.block(name, rest)
	}
	if strings.Contains(body, `\"`) { // wp_kses_stripslashes
		return "the backslash before a quote in the comment " + quote(text)
	}
	return ""
}

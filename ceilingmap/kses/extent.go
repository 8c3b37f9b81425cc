package kses

import (
	"iter"
	"strings"
)

// This file reads stored markup as a browser does, to find where a piece surely ends.

var (
	// A browser finds no tag in these but their own end tag.
	rawTextElements = newSet(strings.Fields("script style iframe xmp noembed noframes textarea title"))
	// What these hold is read in another way, is inert, or is sent somewhere.
	containers = newSet(strings.Fields("svg math noscript select template form applet"))
	// In these, a browser may or may not take raw text for markup.
	twoWayElements = newSet(strings.Fields("svg math noscript select"))
	// These change how all that follows is read or fetched.
	endlessElements = newSet(strings.Fields("plaintext frameset base"))
	voidElements    = newSet(strings.Fields("area br col embed hr img input link meta param source track wbr"))
)

// tag is a start or end tag on whose end a browser and wp_html_split agree.
type tag struct {
	text, name string
	isEnd      bool
}

func isHTMLSpace(c byte) bool { return isSpace(c) || c == '\f' }

// tagName returns the name of the tag that starts the text, in lower case, or "".
func tagName(text string) (name string, isEnd bool) {
	if !strings.HasPrefix(text, "<") || !opensTag(text) {
		return "", false
	}
	inside, isEnd := strings.CutPrefix(text[1:], "/")
	name, _ = span(inside, func(c byte) bool { return !isHTMLSpace(c) && c != '/' && c != '>' && c != '<' })
	return lower(name), isEnd
}

// readTag fails for a tag with a "<" or ">" inside. wptexturize may curl the quote that ends such a
// value, and the text that follows then becomes part of it.
func readTag(text string) (t tag, ok bool) {
	t.text, ok = bracketed(text)
	t.name, t.isEnd = tagName(t.text)
	if !ok {
		return t, false
	}
	for name := range t.attributes() {
		if name == "" {
			return t, false
		}
	}
	return t, true
}

// attributes follows the HTML standard's tokenizer. It ends with an empty name if a quote is left open.
func (t tag) attributes() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		rest := strings.TrimPrefix(t.text[1:len(t.text)-1], "/")[len(t.name):]
		for {
			if _, rest = span(rest, func(c byte) bool { return isHTMLSpace(c) || c == '/' }); rest == "" {
				return
			}
			more, _ := span(rest[1:], func(c byte) bool { return !isHTMLSpace(c) && c != '/' && c != '=' })
			name, value := rest[:1+len(more)], ""
			if _, rest = span(rest[len(name):], isHTMLSpace); strings.HasPrefix(rest, "=") {
				_, rest = span(rest[1:], isHTMLSpace)
				closed := true
				if rest != "" && (rest[0] == '"' || rest[0] == '\'') {
					value, rest, closed = strings.Cut(rest[1:], rest[:1])
				} else {
					value, rest = span(rest, func(c byte) bool { return !isHTMLSpace(c) })
				}
				if !closed {
					name = ""
				}
			}
			if !yield(lower(name), value) {
				return
			}
		}
	}
}

// endTag is the one spelling of a start tag's end that wpautop and wptexturize surely recognise as well.
func (t tag) endTag() string { return "</" + t.text[1:1+len(t.name)] + ">" }

// holdsItsContent tells whether all of the element is one piece, and not only its tags.
func (t tag) holdsItsContent(isFaulty bool) bool {
	if rawTextElements[t.name] || containers[t.name] || endlessElements[t.name] {
		return true
	}
	return isFaulty && (t.name == "object" || strings.Contains(t.name, "-") || readsItsElement(t.text))
}

// endTag returns the offset of the first end tag of that name, or -1.
func endTag(text, name string) int {
	for at := 0; ; at += len("</") {
		next := strings.Index(text[at:], "</")
		if next < 0 {
			return -1
		}
		at += next
		if found, _ := tagName(text[at:]); found == name {
			return at
		}
	}
}

// elementLength measures the element that starts the text. It fails unless that ends in the same place,
// with nothing left open, in every browser and whichever blocks and shortcodes WordPress drops.
func elementLength(text string) (length int, ok bool) {
	var open openElements
	for {
		rest, size := text[length:], 1
		switch {
		case strings.HasPrefix(rest, "<!--"):
			body, fault := readComment(rest)
			size, ok = len("<!---->")+len(body), fault == "" && !strings.Contains(body, "wp:") && !strings.Contains(body, "<")
		case opensTag(rest):
			size, ok = open.read(rest)
		default:
			ok = len(rest) > 1 && (isSpace(rest[1]) || isDigit(rest[1]) || rest[1] == '=')
		}
		if length += size; !ok || len(open.names) > maxParts {
			return 0, false
		}
		if len(open.names) == 0 {
			return length, !hasOpenBracket(text[:length])
		}
		next := strings.IndexByte(text[length:], '<')
		if next < 0 {
			return 0, false
		}
		length += next
	}
}

// openElements are those that decide where a piece ends: its own, containers, and any within SVG or MathML.
type openElements struct {
	names           []string
	twoWay, foreign int
}

// read takes the tag that starts the text, and with it the raw text that it opens.
func (o *openElements) read(text string) (length int, ok bool) {
	t, ok := readTag(text)
	counts := len(o.names) == 0 || t.name == o.names[0] || containers[t.name] || o.foreign > 0
	switch {
	case !ok, endlessElements[t.name]:
		return 0, false
	case !t.isEnd && rawTextElements[t.name]:
		return o.rawText(t, text)
	case !counts, voidElements[t.name] && !t.isEnd:
	case t.isEnd:
		if o.names[len(o.names)-1] != t.name {
			return 0, false
		}
		o.names = o.names[:len(o.names)-1]
		o.count(t.name, -1)
	case o.foreign == 0 || !strings.HasSuffix(t.text, "/>"):
		o.names = append(o.names, t.name)
		o.count(t.name, 1)
	}
	return len(t.text), true
}

func (o *openElements) count(name string, step int) {
	if twoWayElements[name] {
		o.twoWay += step
	}
	if name == "svg" || name == "math" {
		o.foreign += step
	}
}

func (o *openElements) rawText(start tag, text string) (length int, ok bool) {
	end := endTag(text, start.name)
	if end < 0 {
		return 0, false
	}
	body := text[len(start.text):end]
	closer, ok := readTag(text[end:])
	if opener := strings.LastIndex(body, "<!--"); opener >= 0 {
		// After "<!--", a second "<script" keeps the end tag from ending a script.
		ok = ok && strings.Contains(body[opener:], "-->") && !strings.Contains(body, "wp:") && !strings.Contains(lower(body), "<script")
	}
	return end + len(closer.text), ok && (o.twoWay == 0 || !strings.Contains(body, "<"))
}

package kses

import (
	"iter"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// delimiter is a block's opener or closer, as WP_Block_Parser::next_token reads it.
type delimiter struct {
	name, attributes string
	length           int
	isCloser, isVoid bool
	// isEndless is set if its attributes do not end, so that the parser would read on in any text that follows.
	isEndless bool
}

var blockName = regexp.MustCompile(`^(?:[a-z][a-z0-9_-]*/)?[a-z][a-z0-9_-]*$`)

func isPCRESpace(c byte) bool { return isHTMLSpace(c) || c == '\v' }

// readDelimiter reads a text that starts with "<!--".
func readDelimiter(text string) (d delimiter, ok bool) {
	before, rest := span(text[len("<!--"):], isPCRESpace)
	rest, d.isCloser = strings.CutPrefix(rest, "/")
	if rest, ok = strings.CutPrefix(rest, "wp:"); !ok {
		return d, false
	}
	d.name, rest = span(rest, func(c byte) bool { return isSlug(c) || c == '/' })
	after, rest := span(rest, isPCRESpace)
	if before == "" || after == "" || !blockName.MatchString(d.name) {
		return d, false
	}
	for from := rest; strings.HasPrefix(from, "{") && d.attributes == ""; {
		if _, rest, ok = strings.Cut(rest, "}"); !ok {
			return delimiter{isEndless: true}, false
		}
		if gap, end := span(rest, isPCRESpace); gap != "" && strings.HasPrefix(strings.TrimPrefix(end, "/"), "-->") {
			d.attributes, rest = from[:len(from)-len(rest)], end
		}
	}
	rest, d.isVoid = strings.CutPrefix(rest, "/")
	rest, ok = strings.CutPrefix(rest, "-->")
	d.length = len(text) - len(rest)
	return d, ok
}

// blocksAreBalanced tells whether each block is closed, and by its own name. At a stray closer the parser takes
// all the rest for text, and it lifts a block that is never closed out of those around it.
func blocksAreBalanced(text string) bool {
	var open []string
	for at := strings.Index(text, "<!--"); at >= 0; at = strings.Index(text, "<!--") {
		d, ok := readDelimiter(text[at:])
		switch {
		case d.isEndless, len(open) > maxParts:
			return false
		case !ok:
			d.length = len("<!--")
		case d.isVoid:
		case !d.isCloser:
			open = append(open, d.name)
		case len(open) == 0 || open[len(open)-1] != d.name:
			return false
		default:
			open = open[:len(open)-1]
		}
		text = text[at+d.length:]
	}
	return len(open) == 0
}

// markupStrings yields the strings of a JSON text that may hold markup or a shortcode, as far as that is valid.
func markupStrings(jsonText string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !strings.ContainsAny(jsonText, `<[\`) {
			return
		}
		decoder := jsontext.NewDecoder(strings.NewReader(jsonText), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
			if token.Kind() == '"' && strings.ContainsAny(token.String(), "<[") && !yield(token.String()) {
				return
			}
		}
	}
}

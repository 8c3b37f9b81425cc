package kses

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxJSONDepth = 500 // PHP's json_decode gives up at 512
	maxNesting   = 3   // blocks within attributes of blocks; each level is read again
)

// blockWithAttributes splits a comment's body into a block's name, such as "wp:search" or
// "/wp:search", and the rest from the opening brace (WP_Block_Parser::next_token).
func blockWithAttributes(body string) (name, rest string, ok bool) {
	name, rest = span(skipSpace(body), func(c byte) bool { return isSlug(c) || c == '/' || c == ':' })
	ok = strings.HasPrefix(strings.TrimPrefix(name, "/"), "wp:") && strings.HasPrefix(skipSpace(rest), "{")
	return name, skipSpace(rest), ok
}

// block checks a delimiter's attributes (filter_block_kses, wp_strip_custom_css_from_blocks).
func (s *scanner) block(name, rest string) string {
	rest = strings.TrimSuffix(rest, "/")
	attributes := trimSpace(rest)
	switch {
	case name[0] == '/':
		return "the attributes of the closing delimiter " + clip(name)
	case attributes == rest || !strings.HasSuffix(attributes, "}"): // the block parser would read on past the comment
		return "the delimiter of the " + clip(name) + ` block, which must end in "} -->" or "} /-->"`
	case strings.Contains(attributes, "<"):
		return "the < in the attributes of the " + clip(name) + ` block (write it as \u003c)`
	case s.nesting == maxNesting:
		return "the deeply nested " + clip(name) + " block"
	case s.unslashed && !isJSONToPHP(attributes):
		return ""
	}
	if s.json == nil {
		s.json = &attributeReader{inner: scanner{Rules: s.Rules, allowed: s.allowed, nesting: s.nesting + 1}}
	}
	s.json.inner.unslashed = s.unslashed
	if found := s.json.check(attributes, name == "wp:template-part" || name == "wp:core/template-part"); found != "" {
		return found + " of the " + clip(name) + " block"
	}
	return ""
}

func isJSONToPHP(text string) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// An attributeReader walks the JSON of block after block, and allocates only for strings that may
// hold markup.
type attributeReader struct {
	inner   scanner
	source  bytes.Buffer // which the decoder reads in place
	decoder jsontext.Decoder

	attribute []byte // the name of the top-level member being read
	key       []byte // the name of the member whose value comes next, if one does
	text      []byte // the last string read
}

const invalidAttributes = "the invalid JSON in the attributes"

func (a *attributeReader) check(attributes string, isTemplatePart bool) string {
	a.source.Reset()
	a.source.WriteString(attributes)
	a.decoder.Reset(&a.source)
	a.key = a.key[:0]
	for {
		kind, depth := a.decoder.PeekKind(), a.decoder.StackDepth()
		container, length := a.decoder.StackIndex(depth)
		if depth > maxJSONDepth || !a.read(kind) {
			return invalidAttributes
		}
		isKey := container == '{' && length%2 == 0
		if isKey && depth == 1 {
			a.attribute = append(a.attribute[:0], a.text...)
		}
		if found := a.token(kind, depth, isTemplatePart); found != "" {
			return found + " in the " + quote(string(a.attribute)) + " attribute"
		}
		a.key = a.key[:0]
		if isKey {
			a.key = append(a.key, a.text...)
		}
		if a.decoder.StackDepth() == 0 {
			if _, err := a.decoder.ReadToken(); !errors.Is(err, io.EOF) {
				return invalidAttributes
			}
			return ""
		}
	}
}

// read consumes a token, and tells whether it survives PHP's decoding and encoding.
func (a *attributeReader) read(kind jsontext.Kind) bool {
	a.text = a.text[:0]
	if kind != '"' && kind != '0' {
		_, err := a.decoder.ReadToken()
		return err == nil
	}
	value, err := a.decoder.ReadValue()
	if err != nil {
		return false
	}
	if kind == '"' {
		a.text, err = jsontext.AppendUnquote(a.text, value)
	} else {
		_, err = strconv.ParseFloat(string(value), 64)
	}
	return err == nil
}

func (a *attributeReader) token(kind jsontext.Kind, depth int, isTemplatePart bool) string {
	isEmpty := kind == 'n' || kind == 'f' || kind == '"' && len(a.text) == 0
	switch {
	case depth == 2 && string(a.attribute) == "style" && string(a.key) == "css" && kind != 'n':
		return "the custom CSS"
	case isTemplatePart && string(a.key) == "tagName" && !isEmpty && a.inner.allowed[string(a.text)] == nil:
		return "the tag name " + quote(string(a.text)) // filter_block_core_template_part_attributes
	case bytes.ContainsFunc(a.text, func(r rune) bool { return r == '<' || r < ' ' }):
		return a.inner.markup(string(a.text))
	}
	return ""
}

package replace

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"wp-agent-gateway/internal/text/lazy"
)

// This file cuts markup into spans that can hold a text. The names of tags, attributes and blocks lie in none.

// form says how a span's text must be escaped.
type form int

const (
	words form = iota
	attribute
	// plainValue is a JSON string that holds no HTML.
	plainValue
	// code is an attribute in a language of its own, and script is an element or a comment in which entities mean nothing.
	code
	script
)

type span struct {
	stored string
	form   form
	// read is set if the span holds words for a reader.
	read bool
}

// readNames are the attributes, of tags and of blocks, that hold words for a reader.
var readNames = []string{
	"alt", "title", "aria-label", "placeholder", "label", "text", "content", "caption", "citation", "summary",
	"description", "ariaLabel", "mediaAlt", "buttonText", "customText", "moreText", "prefix", "suffix",
}

var (
	// blockStart follows WP_Block_Parser::next_token, up to the attributes.
	blockStart   = lazy.Regexp(`^<!--\s+/?wp:[a-z][a-z0-9_/-]*\s+`)
	tagAttribute = lazy.Regexp(`([^\s/>="']+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)`)
	jsonString   = lazy.Regexp(`"((?:[^"\\]|\\.)*)"(\s*:)?`)
	// codeStart matches an attribute's value that is JSON, a script or a document.
	codeStart = lazy.Regexp(`(?i)^\s*(?:[{\[]|javascript:|data:)`)
	// Markup matches a text that holds a tag or a comment.
	Markup = regexp.MustCompile(`<[a-zA-Z/!]`)
)

// rawText lists the elements whose content the tokenizer does not read as markup.
var rawText = []string{"iframe", "noembed", "noframes", "noscript", "plaintext", "script", "style", "xmp"}

// InHTML returns the places of HTML or block markup, in order.
func (r *Replacer) InHTML(stored string) (places []Place) {
	tokens := html.NewTokenizer(strings.NewReader(stored))
	for at, inRawText := 0, false; tokens.Next() != html.ErrorToken; {
		raw := stored[at : at+len(tokens.Raw())]
		token := tokens.Token()
		opens := token.Type == html.StartTagToken || token.Type == html.SelfClosingTagToken
		switch {
		case opens:
			places = shifted(places, at, r.inTag(raw))
		case token.Type == html.CommentToken:
			places = shifted(places, at, r.inComment(raw))
		case token.Type == html.TextToken && inRawText:
			places = shifted(places, at, r.inSpan(span{stored: raw, form: script}))
		case token.Type == html.TextToken:
			places = shifted(places, at, r.inSpan(span{stored: raw, form: words, read: true}))
		}
		at, inRawText = at+len(raw), opens && slices.Contains(rawText, token.Data)
	}
	return places
}

// InJSON returns the places in the strings of a JSON text, such as a post's footnotes.
func (r *Replacer) InJSON(stored string) []Place { return r.inJSON(stored, false) }

// shifted appends the places of a part that starts at the offset.
func shifted(places []Place, offset int, more []Place) []Place {
	for _, p := range more {
		p.Start, p.End = p.Start+offset, p.End+offset
		places = append(places, p)
	}
	return places
}

func (r *Replacer) inTag(tag string) (places []Place) {
	for _, at := range tagAttribute().FindAllStringSubmatchIndex(tag, -1) {
		name, start := strings.ToLower(tag[at[2]:at[3]]), at[4]
		s := span{stored: tag[start:at[5]], form: code, read: slices.Contains(readNames, name)}
		if quote := s.stored[:1]; len(s.stored) > 1 && (quote == `"` || quote == "'") && strings.HasSuffix(s.stored, quote) {
			s.stored, start = s.stored[1:len(s.stored)-1], start+1
			if (s.read || !codeStart().MatchString(s.stored)) && name != "style" && name != "srcdoc" && !strings.HasPrefix(name, "on") {
				s.form = attribute
			}
		}
		places = shifted(places, start, r.inSpan(s))
	}
	return places
}

func (r *Replacer) inComment(comment string) []Place {
	start := len(blockStart().FindString(comment))
	attributes := strings.TrimRight(comment[start:], "/-> \t\r\n")
	if start > 0 && jsontext.Value(attributes).IsValid() {
		return shifted(nil, start, r.inJSON(attributes, true))
	}
	return shifted(nil, start, r.inSpan(span{stored: attributes, form: script}))
}

func (r *Replacer) inJSON(stored string, inComment bool) (places []Place) {
	var name string
	for _, at := range jsonString().FindAllStringSubmatchIndex(stored, -1) {
		quoted := stored[at[2]:at[3]]
		if isName := at[4] >= 0; isName {
			name = quoted
			continue
		}
		value := unescape(quoted, jsonEscape())
		var found []Place
		if name == "content" || Markup.MatchString(value.text) {
			found = r.InHTML(value.text)
		} else {
			found = r.inSpan(span{stored: value.text, form: plainValue, read: slices.Contains(readNames, name)})
		}
		for i, p := range found {
			p.Start, p.End = value.storedAt(p.Start), value.storedAt(p.End)
			p.New = spellInJSON(p.New, quoted[p.Start:p.End], inComment)
			found[i] = p
		}
		places = shifted(places, at[2], found)
	}
	return places
}

package kses

import (
	"bytes"
	"iter"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// This file is about text that is stored already. The other checks refuse whatever could mislead
// a browser; these name only what kses takes away, and pass what it merely respells.

// Losses yields each construct that a save would remove from a text, once for every place.
type Losses func(text string) iter.Seq[Fault]

// ContentLosses is Losses for the fields of [Rules.Content].
func (r *Rules) ContentLosses(text string) iter.Seq[Fault] { return r.losses(text, r.post, false) }

// TitleLosses is Losses for a title, and for the description of a term or a user, which allow the same.
func (r *Rules) TitleLosses(text string) iter.Seq[Fault] { return r.losses(text, r.title, false) }

// CommentLosses is Losses for a comment or a note.
func (r *Rules) CommentLosses(text string) iter.Seq[Fault] { return r.losses(text, r.comment, true) }

// FootnoteLosses is Losses for the JSON text of meta.footnotes.
func (r *Rules) FootnoteLosses(text string) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		if !isJSONToPHP(text) {
			return // it holds no note to lose
		}
		for element := range rawjson.Elements(jsontext.Value(text)) {
			note := rawjson.Members(element)
			id := strings.Trim(string(note.Get("id")), `"`)
			if (len(note) != 2 || isEmptyToPHP(id) || !consistsOf(id, isSlug)) && !yield(Fault{Construct: "a part of the footnote " + quote(id)}) {
				return
			}
			for loss := range r.ContentLosses(rawjson.String(note.Get("content"))) {
				if !yield(Fault{Construct: loss.Construct}) {
					return
				}
			}
		}
	}
}

// StyleLosses is Losses for the JSON text of the styles or the settings of global styles.
func (r *Rules) StyleLosses(text string) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		if construct := r.GlobalStyles(jsontext.Value(text)); construct != "" {
			yield(Fault{Construct: construct})
		}
	}
}

func (r *Rules) losses(text string, allowed elements, isComment bool) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		(&lossFinder{scanner: scanner{Rules: r, allowed: allowed}, isComment: isComment, yield: yield}).markup(text)
	}
}

type lossFinder struct {
	scanner
	isComment bool
	yield     func(Fault) bool
	done      bool
	// breaks counts the line breaks that have been passed, and depth the texts within texts that are being read.
	breaks, depth int
}

func (f *lossFinder) report(construct string) {
	if construct != "" && !f.done {
		f.done = !f.yield(Fault{Construct: construct, Line: f.breaks + 1})
	}
}

// markup mirrors wp_kses. The control characters that it drops show nowhere, and count as no loss.
func (f *lossFinder) markup(text string) {
	if controlCharacter(text) != "" {
		text = strings.Map(func(c rune) rune {
			if c < ' ' && !strings.ContainsRune(spaces, c) {
				return -1
			}
			return c
		}, text)
	}
	f.depth++
	defer func() { f.depth-- }()
	uncounted := text
	for start := strings.IndexByte(text, '<'); start >= 0 && !f.done; start = strings.IndexByte(text, '<') {
		text = text[start:]
		if f.depth == 1 {
			f.breaks += strings.Count(uncounted[:len(uncounted)-len(text)], "\n")
			uncounted = text
		}
		tag, closed := bracketed(text)
		isComment := strings.HasPrefix(tag, "<!--")
		switch {
		case !closed && (isComment || opensTag(tag) && strings.Contains(tag, "=")):
			f.report("the markup " + quote(tag) + ", which WordPress would turn into text") // wp_pre_kses_less_than
		case !closed:
		case isComment:
			text = f.comment(text)
			continue
		case opensTag(tag):
			f.tag(tag)
		case f.release >= wp68 && bogusComment.MatchString(tag):
		case tag != "<>":
			f.report("the text " + quote(tag) + ", which WordPress takes for a tag")
		}
		text = text[len(tag):]
	}
}

// bogusComment matches what a browser takes for a comment, and kses keeps as one since 6.6.
var bogusComment = regexp.MustCompile(`^<(?:/[^a-zA-Z>]|![a-z])`)

// comment checks the comment that starts the text, and returns what follows it.
func (f *lossFinder) comment(text string) (rest string) {
	body, rest, closed := strings.Cut(text[len("<!--"):], "-->")
	if !closed || strings.Contains(body+"--", "<!--") || strings.HasPrefix(body, ">") || strings.HasPrefix(body, "->") {
		f.report("the wrongly closed comment " + quote(text))
	} else if name, attributes, ok := blockWithAttributes(body); ok {
		f.block(name, attributes)
	} else {
		f.markup(body)
	}
	return rest
}

// block mirrors filter_block_kses, after which serialize_block writes the attributes anew.
func (f *lossFinder) block(name, text string) {
	text = strings.TrimRight(text, spaces+"/-")
	attributes := jsontext.Value(text)
	if name[0] == '/' || f.nesting == maxNesting || !attributes.IsValid(jsontext.AllowDuplicateNames(true)) {
		f.report("the attributes of the " + clip(name) + " block")
		return
	}
	if strings.Contains(text, "<") { // kses takes it for a tag before it reads the block
		f.markup(text)
	}
	if f.release >= wp71 && rawjson.String(rawjson.At(attributes, "style", "css")) != "" {
		f.report("the custom CSS of the " + clip(name) + " block") // wp_strip_custom_css_from_blocks
	}
	isTemplatePart := name == "wp:template-part" || name == "wp:core/template-part"
	if tagName := rawjson.String(rawjson.At(attributes, "tagName")); isTemplatePart && tagName != "" && f.allowed[tagName] == nil {
		f.report("the tag name " + quote(tagName) + " of a template part")
	}
	f.nesting++
	decoder := jsontext.NewDecoder(bytes.NewBuffer(attributes), jsontext.AllowDuplicateNames(true))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() == '"' {
			f.markup(token.String())
		}
	}
	f.nesting--
}

// maxUnspaced bounds the attributes of a tag that follow another without a space, since each costs a copy of the tag.
const maxUnspaced = 16

// tag mirrors wp_kses_split2 and wp_kses_attr.
func (f *lossFinder) tag(tag string) {
	inside, isEnd := strings.CutPrefix(strings.ReplaceAll(tag[1:len(tag)-1], `\"`, `"`), "/")
	element, rest := span(inside, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '-' })
	element = lower(element)
	if f.allowed[element] == nil {
		f.report("the <" + clip(element) + "> element")
		return
	}
	if isEnd { // a browser ignores the attributes of an end tag as well
		return
	}
	seen, unspaced := set{}, 0
	for strings.TrimLeft(rest, spaces+"/") != "" {
		if f.release >= wp71 && len(seen) > 0 && !isSpace(rest[0]) && unspaced < maxUnspaced {
			unspaced++
			rest = " " + rest // the HTML API needs no space between attributes
		}
		a, after, ok := nextAttribute(rest)
		if !ok || f.release < wp71 && !a.hasValue && strings.HasPrefix(after, "/") {
			f.report("the malformed tag " + quote(tag))
			return
		}
		if !seen[a.name] { // a browser, too, reads only the first
			f.report(f.attributeLoss(element, a))
		}
		seen[a.name], rest = true, after
	}
	if element == "object" && len(seen) > 0 && (!seen["data"] || !seen["type"]) {
		f.report(foreignObject)
	}
}

func (f *lossFinder) attributeLoss(element string, a attribute) string {
	if f.isComment && element == "a" && a.name == "rel" {
		return "" // wp_rel_ugc wrote it, and writes it again
	}
	return f.attribute(element, a)
}

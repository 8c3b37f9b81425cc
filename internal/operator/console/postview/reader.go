package postview

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"wp-agent-gateway/internal/text"
)

// This file follows the markup's tokens. It builds no tree, so that no nesting can cost more than its length.

const (
	// maxDepth is how deep the view nests. Deeper elements give only their words and notes.
	maxDepth = 24
	// aboutLength is how many characters of an element's words a note quotes.
	aboutLength = 80
)

// element is one that is open.
type element struct {
	name string
	// drawn is the view's element for it, or "".
	drawn string
	// wordsFrom is where its words start in the text, and notes are those that quote them.
	wordsFrom int
	notes     []int
	// link numbers the note of its link, from 1.
	link int
	look look
}

type reader struct {
	site Site
	page
	notes []Note
	open  []element
	// opened counts the open elements by name, which spares an end tag that matches none a search.
	opened map[string]int
	// code is the note, numbered from 1, that takes the next text, as that of a script does.
	code int
	// seam says whether the site may join the next text to the last.
	seam seam
	// styles are those that the last block's settings give to the next element.
	styles []blockStyle
}

func newReader(site Site, classic bool) *reader {
	return &reader{site: site, page: page{classic: classic}, open: []element{{look: plainLook}}, opened: map[string]int{}}
}

func (r *reader) top() *element { return &r.open[len(r.open)-1] }

func (r *reader) note(level Level, kind, label, detail string) int {
	r.notes = append(r.notes, Note{Level: level, Kind: kind, Label: label, Detail: detail})
	return len(r.notes) - 1
}

// point notes something, and marks its place in the view.
func (r *reader) point(level Level, kind, label, detail string) int {
	r.mark(level, label, detail)
	return r.note(level, kind, label, detail)
}

func (r *reader) read(token html.Token, raw string) {
	code := r.code
	r.code = 0
	r.followSeam(token)
	switch token.Type {
	case html.TextToken:
		if code > 0 {
			r.notes[code-1].Detail += " " + token.Data
		} else {
			r.readText(token.Data)
		}
	case html.StartTagToken, html.SelfClosingTagToken:
		r.start(token)
		r.noteIgnored(token, raw)
	case html.EndTagToken:
		r.noteIgnored(html.Token{Data: token.Data}, raw)
		if r.opened[token.Data] == 0 {
			r.note(Formatting, "end", "End tag", raw)
		}
		r.end(token.Data)
	default:
		r.readComment(raw)
	}
}

// noteIgnored notes a tag that holds more than its token, as with a repeated attribute or one in an end tag.
// It also notes one that holds a comment: WordPress finds delimiters anywhere, and the tag is another without them.
func (r *reader) noteIgnored(token html.Token, raw string) {
	read := lettersIn(token.Data)
	for _, a := range token.Attr {
		read += lettersIn(a.Key) + lettersIn(a.Val)
	}
	if lettersIn(html.UnescapeString(raw)) > read || strings.Contains(raw, "<!--") {
		r.point(Warning, "broken", "Broken markup", raw)
	}
}

func lettersIn(s string) (count int) {
	for _, c := range s {
		if c > unicode.MaxASCII || unicode.IsLetter(c) || unicode.IsDigit(c) {
			count++
		}
	}
	return count
}

func (r *reader) start(token html.Token) {
	name := token.Data
	if label := unshown[name]; label != "" {
		r.placeholder(Warning, label, addressIn(token))
		if at := r.note(Warning, "code", label, describeTag(token)); holdsCode[name] {
			r.code = at + 1
		}
		return
	}
	rule, known := elements[name]
	if rule.endsItsLike && r.top().name == name {
		r.end(name)
	}
	if !known {
		rule.drawn = "span"
		r.point(Notice, "element", "Element that is not shown here", "<"+name+">")
	}
	if rule.block {
		r.endLine()
	}
	e := element{name: name, wordsFrom: r.words.Len(), look: r.top().look}
	if rule.means != "" {
		at := r.note(Formatting, "element", "Formatting", rule.means)
		if !rule.block {
			e.notes = append(e.notes, at)
		}
	}
	found := r.readAttributes(token, &e)
	switch {
	case name == "img":
		r.image(found)
	case name == "br":
		r.lineBreak()
	case name == "hr":
		r.rule()
	case !rule.void:
		if len(r.open) <= maxDepth {
			e.drawn = rule.drawn
			r.openTag(e.drawn, rule.block, found.drawn)
		}
		r.open = append(r.open, e)
		r.opened[name]++
	}
	for _, a := range token.Attr {
		r.noteShortcodes(a.Val) // do_shortcodes_in_html_tags
	}
	for _, at := range found.marked {
		r.mark(r.notes[at].Level, r.notes[at].Label, r.notes[at].Detail)
	}
}

func (r *reader) end(name string) {
	for r.opened[name] > 0 {
		if r.closeTop() == name {
			return
		}
	}
}

func (r *reader) closeTop() string {
	e := *r.top()
	r.open = r.open[:len(r.open)-1]
	r.opened[e.name]--
	about := strings.TrimSpace(text.Shorten(r.words.String()[e.wordsFrom:], aboutLength))
	covers := r.words.Len() - e.wordsFrom
	for _, at := range e.notes {
		r.notes[at].About = about
		if r.notes[at].Level == Warning {
			r.notes[at].Covers = covers
		}
	}
	block := elements[e.name].block
	if e.drawn != "" {
		r.closeTag(e.drawn, block)
	}
	if e.link > 0 {
		r.notes[e.link-1].Covers = covers
		r.judgeLink(&r.notes[e.link-1], about)
	}
	if block {
		r.endLine()
	}
	return e.name
}

// finish takes what the tokenizer has left over, which is a tag that never ends.
func (r *reader) finish(rest string) View {
	if rest != "" {
		r.point(Warning, "broken", "Broken markup", rest)
	}
	for len(r.open) > 1 {
		r.closeTop()
	}
	r.endLine()
	return View{Text: strings.TrimSpace(r.words.String()), Notes: r.notes, html: r.html.String(), boxes: r.boxes}
}

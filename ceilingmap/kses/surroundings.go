package kses

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// A digest stands for a sequence of texts, so that surroundings of any size are compared at once.
type digest [sha256.Size]byte

func (d digest) with(text string) digest { return sha256.Sum256(append(d[:], text...)) }
func (d digest) and(other digest) digest { return d.with(string(other[:])) }
func (d digest) at(index int) digest     { return d.with(strconv.Itoa(index)) }

// wrappers are the tags and the block delimiters that have come so far, less each pair that was closed in
// good order. One that is left over, whatever a browser makes of it, surrounds all that follows.
type wrappers []wrapper

type wrapper struct {
	opener, closer string
	// upToHere is worked out when a piece first needs it.
	upToHere *digest
}

func (w *wrappers) push(opener, closer string) {
	*w = append(*w, wrapper{opener: opener, closer: closer})
}

func (w *wrappers) close(closer string) {
	if last := len(*w) - 1; last >= 0 && (*w)[last].closer == closer {
		*w = (*w)[:last]
	} else {
		w.push(closer, "")
	}
}

func (w *wrappers) digest() (d digest) {
	open := *w
	known := len(open)
	for known > 0 && open[known-1].upToHere == nil {
		known--
	}
	if known > 0 {
		d = *open[known-1].upToHere
	}
	for i := known; i < len(open); i++ {
		d = d.with(open[i].opener)
		open[i].upToHere = new(d)
	}
	return d
}

// unseen stands for the blocks so far that WordPress fills with text which the gateway does not see, and which may leave
// an element open. It does so whether or not the block has a closer.
type unseen struct {
	// included has those that show other stored markup, and rendered all that may show more than they hold.
	included, rendered digest
}

var (
	includingBlocks = newSet(strings.Fields("block pattern template-part post-content post-excerpt footnotes"))
	staticBlocks    = newSet(strings.Fields("paragraph heading list list-item quote pullquote image gallery audio video file embed html code " +
		"preformatted verse table details separator spacer group columns column buttons button cover media-text more nextpage"))
)

func (u *unseen) note(d delimiter, comment string, open *wrappers) {
	name := strings.TrimPrefix(d.name, "core/")
	// A binding takes a block's text from elsewhere.
	isBound := d.attributes != "" && isJSONToPHP(d.attributes) && rawjson.At(jsontext.Value(d.attributes), "metadata", "bindings") != nil
	if d.isCloser || staticBlocks[name] && !isBound {
		return
	}
	u.rendered = u.rendered.and(open.digest()).with(comment)
	if includingBlocks[name] {
		u.included = u.included.and(open.digest()).with(comment)
	}
}

// A mark is a shortcode or a break that acts on text at a distance, with its own surroundings.
type mark struct {
	at           int
	text         string
	surroundings digest
}

func digestOf(marks []mark) (d digest) {
	for _, m := range marks {
		d = d.and(m.surroundings).with(m.text)
	}
	return d
}

func marksBefore(marks []mark, at int) int {
	count, _ := slices.BinarySearchFunc(marks, at, func(m mark, at int) int { return m.at - at })
	return count
}

// pageBreak matches the comments by which get_the_content and generate_postdata cut a post, before its blocks are parsed.
var pageBreak = regexp.MustCompile(`<!--(?:more|nextpage|noteaser|\s*/?wp:(?:more|nextpage))`)

type breaks struct {
	marks []mark
	// canHide is set if a break hides the teaser, or may cut a wrapper off from what it wraps.
	canHide bool
}

func (b *breaks) note(comment string, at int, open wrappers) {
	if !strings.Contains(comment, "more") && !strings.Contains(comment, "nextpage") && !strings.Contains(comment, "noteaser") || !pageBreak.MatchString(comment) {
		return
	}
	b.marks = append(b.marks, mark{at, comment, open.digest()})
	for _, name := range []string{"more", "nextpage"} {
		opener := "<!-- wp:" + name + " -->"
		atTop := len(open) == 0 || len(open) == 1 && open[0].opener == opener
		if atTop && (comment == opener || comment == "<!--"+name+"-->" || comment == "<!-- /wp:"+name+" -->") {
			return
		}
	}
	b.canHide = true
}

// autoParagraphs says for each page whether wpautop runs on it, which do_blocks prevents if it has a block.
func autoParagraphs(text string) string {
	var pages []byte
	for page := range strings.SplitSeq(text, "<!--nextpage-->") {
		blocks := strings.Count(page, "<!-- wp:") - strings.Count(page, "<!-- wp:more") - strings.Count(page, "<!-- wp:nextpage")
		pages = strconv.AppendBool(pages, blocks == 0)
	}
	return string(pages)
}

// preSpans has the offsets of each "<pre" and "</pre>", by which alone wpautop finds the text that it leaves as it is.
type preSpans struct{ openers, closers []int }

func newPreSpans(text string) preSpans {
	offsets := func(of string) (all []int) {
		for at := 0; ; at++ {
			next := strings.Index(text[at:], of)
			if next < 0 {
				return all
			}
			at += next
			all = append(all, at)
		}
	}
	return preSpans{offsets("<pre"), offsets("</pre>")}
}

// around says for each end of a piece whether it lies in such a span.
func (s preSpans) around(p *piece) string {
	covers := func(at int) bool {
		openers, _ := slices.BinarySearch(s.openers, at)
		closers, _ := slices.BinarySearch(s.closers, at)
		return openers > 0 && closers < len(s.closers) && (closers == 0 || s.closers[closers-1] < s.openers[openers-1])
	}
	return strconv.FormatBool(covers(p.start)) + strconv.FormatBool(covers(p.end))
}

// addDistantSurroundings adds to each piece what acts on it from afar, which only the whole text shows. marks are the shortcodes'.
func (c *cutter) addDistantSurroundings(marks []mark) {
	text := c.text
	codes, paging := digestOf(marks), digestOf(c.breaks.marks)
	for _, b := range c.breaks.marks { // A break between a shortcode's halves parts them.
		codes = codes.at(marksBefore(marks, b.at))
	}
	layout, names := paging.with(autoParagraphs(text)), c.codes.names()
	// Some shortcodes, such as [embed], run before the blocks are parsed. A pair at two depths can then unbalance them all.
	isUneven := slices.ContainsFunc(marks, func(m mark) bool { return m.surroundings != marks[0].surroundings })
	neverClosed, pre := len(c.open), newPreSpans(text)
	for i := range slices.Backward(c.pieces) {
		p := &c.pieces[i]
		neverClosed = min(neverClosed, p.fewestOpen)
		p.surroundings = p.surroundings.at(neverClosed)
		own, codesBefore, page := text[p.start:p.end], marksBefore(marks, p.start), marksBefore(c.breaks.marks, p.start)
		isWrapped := isUneven || codesBefore > 0 && codesBefore < len(marks)
		if isWrapped {
			p.surroundings = p.surroundings.and(codes).at(codesBefore)
		}
		if isWrapped || c.breaks.canHide {
			p.surroundings = p.surroundings.and(paging).at(page)
		}
		if c.hidesConstruct(p) {
			p.surroundings = p.surroundings.and(p.unseen.rendered)
		}
		if !isFragile(own) {
			continue
		}
		p.surroundings = p.surroundings.and(p.unseen.included).and(layout).at(page).with(pre.around(p))
		if isWrapped && strings.ContainsAny(own, "[]") { // A shortcode within another has do_shortcode escape brackets twice.
			p.surroundings = p.surroundings.and(names)
		}
	}
}

// hidesConstruct tells whether a piece may hold as mere text a construct that an element left open before it would bring out.
func (c *cutter) hidesConstruct(p *piece) bool {
	text := c.text[:p.end]
	if c.isOpenEnded && p.end == len(c.text) || strings.HasPrefix(text[p.start:], "<!--") {
		return c.firstConstruct(text, p.start+1, p.end) >= 0
	}
	for at := p.start; at < p.end; at++ {
		name, isEnd := tagName(text[at:])
		if isEnd || !rawTextElements[name] && name != "template" && name != "noscript" {
			continue
		}
		length := endTag(text[at:], name)
		if length < 0 || c.firstConstruct(text, at+1, at+length) >= 0 {
			return true
		}
		at += length
	}
	return false
}

// isFragile tells whether a piece runs code, or has lines or inner tags, which wpautop and a cut in the wrong place would change.
func isFragile(piece string) bool {
	return strings.Count(piece, "<") > 2 || strings.ContainsAny(piece, "\r\n") || code.MatchString(piece)
}

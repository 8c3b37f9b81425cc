package kses

import (
	"slices"
	"strings"
)

// maxParts bounds the pieces, the open elements and the shortcodes of a text, each. One with more is a single piece.
const maxParts = 50_000

// A piece is a part of a text that an edit may keep or delete, but not add or change.
type piece struct {
	start, end   int
	surroundings digest
	// isFaulty is set if it holds a forbidden construct.
	isFaulty bool
	// cause is set if it starts with allowed markup, and says why that matters.
	cause string
	// block names the innermost block around it.
	block string
	// isRead is set if a script may read it.
	isRead bool
	unseen unseen
	// fewestOpen is the least number of wrappers that are open between it and the next piece.
	fewestOpen int
}

const (
	changesReading = "a change in or after markup that decides how the stored markup is read"
	isReadByScript = "a change to an element that a stored script may read"
)

// A cutter cuts one text into pieces.
type cutter struct {
	*scanner
	text    string
	scripts *readers
	pieces  []piece
	open    wrappers
	blocks  []string // the names of the open blocks
	unseen  unseen
	codes   shortcodes
	breaks  breaks
	// head is the shortcode whose "]" has not come yet, as the piece that it starts if that never comes.
	head *piece
	// isOpenEnded is set if the last piece has no sure end, and isTangled if no part of the text can be judged alone.
	isOpenEnded, isTangled bool
}

// pieces cuts a text. scripts may be nil.
func (s *scanner) pieces(text string, scripts *readers) []piece {
	c := &cutter{scanner: s, text: text, scripts: scripts, isTangled: !blocksAreBalanced(text) || scripts.mayReadAnything()}
	c.cut()
	marks, isBuried := c.codes.marks()
	if c.isTangled || isBuried {
		return []piece{{end: len(text), isFaulty: true}}
	}
	c.addDistantSurroundings(marks)
	return c.pieces
}

func (c *cutter) cut() {
	for at := 0; at < len(c.text) && !c.isTangled; {
		switch next := c.text[at]; {
		case next == '<' && strings.HasPrefix(c.text[at:], "<!--"):
			at = c.comment(at)
		case next == '<' && opensTag(c.text[at:]):
			at = c.element(at)
		case next == '<':
			at = c.lessThan(at)
		case next == '[' || next == ']':
			at = c.bracket(at)
		case isControl(next) && !c.unslashed:
			at = c.take(at, 1, "")
		case c.head != nil && (next == '\\' || next == '\n' || next == '\r'):
			// A shortcode's attributes can spell a tag with escapes, and an embed replaces a line, "]" and all.
			at = c.takeRest(at)
		default:
			at++
		}
		if last := len(c.pieces) - 1; last >= 0 {
			c.pieces[last].fewestOpen = min(c.pieces[last].fewestOpen, len(c.open))
		}
		c.isTangled = c.isTangled || max(len(c.pieces), len(c.open), len(c.codes.uses), len(c.breaks.marks)) > maxParts
	}
	if c.head != nil {
		c.takeRest(len(c.text))
	}
}

func (c *cutter) pieceAt(at int, cause string) piece {
	return piece{start: at, surroundings: c.open.digest(), cause: cause, block: c.innermostBlock(), unseen: c.unseen, fewestOpen: len(c.open) + 1}
}

func (c *cutter) innermostBlock() string {
	if len(c.blocks) == 0 {
		return ""
	}
	return c.blocks[len(c.blocks)-1]
}

// take makes a piece, and returns where it ends.
func (c *cutter) take(at, length int, cause string) int {
	if c.head != nil {
		return c.takeRest(at)
	}
	c.add(c.pieceAt(at, cause), at+length)
	c.bury(c.text[at:at+length], at)
	return at + length
}

// takeRest makes one piece of all that is left.
func (c *cutter) takeRest(at int) int {
	p := c.pieceAt(at, changesReading)
	if c.head != nil {
		p, c.head = *c.head, nil
	}
	c.add(p, len(c.text))
	c.bury(c.text[p.start:], p.start)
	c.isOpenEnded = true
	return len(c.text)
}

func (c *cutter) add(p piece, end int) {
	first := c.firstConstruct(c.text, p.start, end)
	if p.end, p.isFaulty = end, first >= 0; first == p.start {
		p.cause = ""
	}
	c.pieces = append(c.pieces, p)
}

// bury notes what WordPress finds in a piece, though a browser does not.
func (c *cutter) bury(text string, at int) {
	c.codes.bury(text, at)
	c.isTangled = c.isTangled || strings.Contains(text, "<!--") && pageBreak.MatchString(text)
}

// element reads the tag at an offset, and all of its element if that is a piece.
func (c *cutter) element(at int) int {
	rest := c.text[at:]
	t, ok := readTag(rest)
	if !ok || c.head != nil && t.name == "p" { // An embed replaces a paragraph, too.
		return c.takeRest(at)
	}
	isFaulty := c.firstConstruct(c.text, at, at+len(t.text)) >= 0
	isRead := !t.isEnd && c.scripts.mayRead(t, c.innermostBlock())
	if !t.isEnd && (isRead || t.holdsItsContent(isFaulty)) {
		length, ok := elementLength(rest)
		switch {
		case !ok:
			return c.takeRest(at)
		case isRead:
			end := c.take(at, length, isReadByScript)
			c.pieces[len(c.pieces)-1].isRead = true
			return end
		}
		return c.take(at, length, changesReading)
	}
	end := at + len(t.text)
	if isFaulty {
		end = c.take(at, len(t.text), "")
	} else if strings.Contains(t.text, "[") {
		c.codes.bury(t.text, at)
	}
	switch {
	case t.isEnd:
		c.open.close(t.text)
	case t.name == "a": // Where a link leads changes nothing for what it holds.
		c.open.push(t.text[:len("<a")], t.endTag())
	case !voidElements[t.name]:
		c.open.push(t.text, t.endTag())
	}
	return end
}

// lessThan reads a "<" that opens neither a tag nor a comment. wp_html_split takes all up to the next ">"
// for a tag, and so hides it from wptexturize and from shortcodes.
func (c *cutter) lessThan(at int) int {
	run, closed := bracketed(c.text[at:])
	rest := c.text[at+len(run):]
	next, _ := tagName(rest)
	switch {
	case c.head != nil, strings.ContainsAny(run, `[]\`):
	case closed:
		return c.take(at, len(run), "")
	case c.construct(c.text[at:]) != "", strings.HasPrefix(rest, "<!"):
	case next == "", slices.Contains(proseElements, next):
		return at + 1
	}
	return c.takeRest(at)
}

var proseElements = strings.Fields("p li td th h1 h2 h3 h4 h5 h6 br a b i em strong span mark sub sup img")

// comment reads the comment at an offset, which may be a block's delimiter or a break.
func (c *cutter) comment(at int) int {
	body, fault := readComment(c.text[at:])
	if fault != "" || c.head != nil {
		return c.takeRest(at)
	}
	comment := c.text[at : at+len("<!---->")+len(body)]
	end := at + len(comment)
	isFaulty, hasTags := c.firstConstruct(c.text, at, end) >= 0, strings.Contains(body, "<")
	d, isDelimiter := readDelimiter(comment)
	if d.isEndless || isDelimiter && (hasTags || !c.attributesStandAlone(d, at)) {
		return c.takeRest(at)
	}
	if !isDelimiter && (isFaulty || hasTags) {
		return c.take(at, len(comment), changesReading)
	}
	c.codes.interrupt()
	c.breaks.note(comment, at, c.open)
	if !isDelimiter {
		c.codes.bury(comment, at)
		return end
	}
	if isFaulty {
		c.add(c.pieceAt(at, ""), end)
	}
	c.unseen.note(d, comment, &c.open)
	switch {
	case d.isVoid:
	case !d.isCloser:
		c.blocks = append(c.blocks, d.name)
		c.open.push(comment, "<!-- /wp:"+d.name+" -->")
	default:
		c.blocks = c.blocks[:max(len(c.blocks)-1, 0)]
		c.open.close(comment)
	}
	return end
}

// maxBraces is far fewer than make PCRE give up on a delimiter, after which the block parser takes all the rest for text.
const maxBraces = 1000

// attributesStandAlone tells whether a block could print each of its attributes, and leave nothing open.
func (c *cutter) attributesStandAlone(d delimiter, at int) bool {
	if strings.Count(d.attributes, "}") > maxBraces {
		return false
	}
	for value := range markupStrings(d.attributes) {
		if c.nesting == maxNesting {
			return false
		}
		inner := &cutter{scanner: &scanner{Rules: c.Rules, allowed: c.allowed, unslashed: c.unslashed, nesting: c.nesting + 1}, text: value}
		inner.cut()
		if inner.isTangled || inner.isOpenEnded || len(inner.open)+len(inner.breaks.marks) > 0 || strings.HasSuffix(value, "[") {
			return false
		}
		c.codes.bury(value, at)
	}
	return true
}

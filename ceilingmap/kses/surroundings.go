package kses

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strconv"
	"strings"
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

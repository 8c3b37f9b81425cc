package postview

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"

	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/text/lazy"
)

// This file reads the text between tags, for what the site would make of it.

var (
	// shortcode also finds the start of one whose settings hold markup.
	shortcode = lazy.Regexp(`\[/?[\w-]*[A-Za-z_][\w-]*(?:[\s/=][^\[\]]*)?(?:\]|$)`)
	// loneAddress is what WP_Embed::autoembed replaces.
	loneAddress = lazy.Regexp(`(?im)^\s*(https?://[^\s<>"]+)\s*$`)
)

func (r *reader) readText(words string) {
	look := r.top().look
	if strings.TrimSpace(words) != "" && !look.hidden && look.isUnreadable() {
		at := r.point(Warning, "hidden", "Text in the colour of its background", look.colour+" on "+look.background)
		r.notes[at].About = strings.TrimSpace(text.Shorten(words, aboutLength))
	}
	r.write(words, r.opened["pre"] > 0)
	r.noteShortcodes(words)
	if lines := loneAddress().FindAllString(words, -1); lines != nil && r.opened["a"] == 0 {
		r.mark(Warning, embedLabel, "")
		r.note(Warning, "embed", embedLabel, strings.Join(strings.Fields(strings.Join(lines, " ")), " "))
	}
	if detail := invisibleIn(words); detail != "" {
		r.notes[r.point(Warning, "invisible", "Invisible characters", detail)].About = strings.TrimSpace(text.Shorten(words, aboutLength))
	}
}

func (r *reader) noteShortcodes(words string) {
	if codes := shortcode().FindAllString(words, -1); codes != nil {
		r.point(Notice, "shortcode", "Shortcode, which the site may replace", strings.Join(codes, " "))
	}
}

// invisibleIn counts the characters that the view has written as escapes, and reads out those that spell a text.
func invisibleIn(words string) string {
	const firstTag, lastTag, tagOffset = 0xe0020, 0xe007e, 0xe0000
	count, spelt := 0, []rune{}
	for _, character := range text.Hidden(words) {
		if c := []rune(character)[0]; firstTag <= c && c <= lastTag {
			spelt = append(spelt, c-tagOffset)
		}
		if character != "\n" && character != "\t" {
			count++
		}
	}
	switch {
	case count == 0:
		return ""
	case len(spelt) > 0:
		return fmt.Sprintf("%d, which spell: %s", count, string(spelt))
	}
	return fmt.Sprintf(`%d, shown as codes that start with \`, count)
}

// seam follows a word through markup that the site removes: a block's delimiter, or a tag that kses does not know.
// What the two halves spell together, such as a tag or a shortcode, is in neither of them.
type seam int

const (
	apart seam = iota
	inWord
	splitWord
)

// strippedByKses are the elements that the view knows and kses does not.
var strippedByKses = setOf("bdi center picture template")

func (r *reader) followSeam(token html.Token) {
	_, known := elements[token.Data]
	switch {
	case token.Type == html.TextToken:
		if r.seam == splitWord && strings.TrimLeft(token.Data, " \t\n") == token.Data {
			r.point(Warning, "broken", "Markup inside a word, which the site may join up", text.Shorten(token.Data, aboutLength))
		}
		if r.seam = apart; strings.TrimRight(token.Data, " \t\n") == token.Data {
			r.seam = inWord
		}
	case token.Type == html.CommentToken && token.Data == "more", token.Type != html.CommentToken && (known && !strippedByKses[token.Data] || unshown[token.Data] != ""):
		r.seam = apart
	case r.seam == inWord:
		r.seam = splitWord
	}
}

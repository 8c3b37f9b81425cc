// Package render makes HTML of stored markup without running anything.
//
// It stands in for the_content where no visitor can read a post. The result has the post's
// words and tags, but none of WordPress's typography, classes or embeds. Where a shortcode
// or a block may hide part of the markup from a reader, the result is empty.
package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"wp-agent-gateway/internal/rawjson"
)

var (
	// delimiter finds what WP_Block_Parser::next_token does: the closer's slash, the name, the attributes and the void slash.
	delimiter = regexp.MustCompile(`(?s)<!--\s+(/)?wp:([a-z][a-z0-9_-]*(?:/[a-z][a-z0-9_-]*)?)\s+(?:(\{.*?\})\s+)??(/)?-->`)
	// shortcode finds a bracket that may enclose text or hold attributes. A bare [word] and a [1, 2] hide nothing.
	shortcode = regexp.MustCompile(`\[/|\[[^\s\d\[\]][^\s\[\]]*[\s=/]`)
)

// staticBlocks are core's blocks that show all the markup between their delimiters.
var staticBlocks = strings.Fields(`accordion accordion-heading accordion-item accordion-panel audio button buttons code column
	columns cover details embed file freeform gallery group heading html image list list-item math media-text more nextpage
	paragraph preformatted pullquote quote separator shortcode social-links spacer table text-columns verse video`)

// Content renders a post's content.
func Content(markup string) string {
	text, ok := withoutDelimiters(markup)
	switch {
	case !ok || shortcode.MatchString(text):
		return ""
	case len(text) < len(markup):
		return text // do_blocks leaves wpautop out
	}
	return Paragraphs(text)
}

// withoutDelimiters returns false if a block may keep some of its markup from a reader.
// A dynamic block without inner markup leaves nothing behind.
func withoutDelimiters(markup string) (string, bool) {
	var text strings.Builder
	for {
		at := delimiter.FindStringSubmatchIndex(markup)
		if at == nil {
			text.WriteString(markup)
			return text.String(), true
		}
		name, isVoid := markup[at[4]:at[5]], at[8] >= 0
		isStatic := slices.Contains(staticBlocks, strings.TrimPrefix(name, "core/"))
		if !isVoid && (!isStatic || at[6] >= 0 && hidesBlock(jsontext.Value(markup[at[6]:at[7]]))) {
			return "", false
		}
		text.WriteString(markup[:at[0]])
		markup = markup[at[1]:]
	}
}

// enclosing is stricter than shortcode about what counts as one, so that a title such as "[Second draft]" stays.
var enclosing = regexp.MustCompile(`\[/|\[[^\s\[\]]+\s[^\]]*=`)

// MayHide reports whether a title or a comment would show less than is stored, on a site that runs shortcodes there.
func MayHide(text string) bool { return enclosing.MatchString(delimiter.ReplaceAllString(text, "")) }

// hidesBlock reports whether a block's attributes make WordPress leave out or replace its markup.
func hidesBlock(attributes jsontext.Value) bool {
	if !attributes.IsValid() {
		return true
	}
	metadata := rawjson.Members(rawjson.At(attributes, "metadata"))
	return metadata.Get("blockVisibility") != nil || metadata.Get("bindings") != nil
}

var (
	blankLine = regexp.MustCompile(`\n\s*\n`)
	// blockTag finds an element around which wpautop puts no paragraph.
	blockTag = regexp.MustCompile(`(?i)</?(table|thead|tfoot|caption|col|colgroup|tbody|tr|td|th|div|dl|dd|dt|ul|ol|li|pre|form|map|area|` +
		`blockquote|address|style|p|h[1-6]|hr|fieldset|legend|section|article|aside|hgroup|header|footer|nav|figure|figcaption|details|menu|summary)[\s/>]`)
)

// Paragraphs is wpautop for plain passages. One that has a block element stays as it is.
func Paragraphs(text string) string {
	var out strings.Builder
	for _, passage := range blankLine.Split(strings.ReplaceAll(text, "\r\n", "\n"), -1) {
		switch passage = strings.TrimSpace(passage); {
		case passage == "":
		case blockTag.MatchString(passage):
			out.WriteString(passage + "\n")
		default:
			out.WriteString("<p>" + strings.ReplaceAll(passage, "\n", "<br />\n") + "</p>\n")
		}
	}
	return out.String()
}

// excerptWords is the default of the excerpt_length filter.
const excerptWords = 55

// Excerpt renders a post's excerpt, or as wp_trim_excerpt does the start of its content if it has none.
func Excerpt(excerpt, content string) string {
	if strings.TrimSpace(excerpt) != "" {
		return Content(excerpt)
	}
	teaser, _, _ := strings.Cut(Content(content), "<!--more")
	words := firstWords(teaser, excerptWords+1)
	if len(words) > excerptWords {
		words[excerptWords] = "[&hellip;]"
	}
	return Paragraphs(strings.Join(words, " "))
}

// firstWords follows wp_strip_all_tags. The words are still HTML.
func firstWords(markup string, most int) []string {
	var text strings.Builder
	tokens, inCode := html.NewTokenizer(strings.NewReader(markup)), false
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken && !inCode {
			text.WriteString(strings.ReplaceAll(string(tokens.Raw()), "<", "&lt;"))
		}
		name, _ := tokens.TagName()
		inCode = kind == html.StartTagToken && (string(name) == "script" || string(name) == "style")
	}
	var words []string
	for word := range strings.FieldsSeq(text.String()) {
		if words = append(words, word); len(words) == most {
			break
		}
	}
	return words
}

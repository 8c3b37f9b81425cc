// Package render makes HTML of stored markup without running anything.
//
// It stands in for the_content where no visitor can read a post. The result has the post's
// words and tags, but none of WordPress's typography, classes or embeds. It also has
// whatever a shortcode or a block would keep from a reader, so ask [Hides] or [MayHide] first.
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
	delimiterStart = regexp.MustCompile(`<!--\s+/?wp:`)
	// delimiter reads what WP_Block_Parser::next_token does: the name, the attributes and the slash of a void block.
	delimiter = regexp.MustCompile(`(?s)^<!--\s+/?wp:([a-z][a-z0-9_-]*(?:/[a-z][a-z0-9_-]*)?)\s+(?:(\{.*\})\s+)?(/)?-->$`)
	// shortcode finds a closing tag, or one with a named attribute. "[citation needed]" is neither.
	shortcode = regexp.MustCompile(`\[/|\[[^\s\[\]]+\s[^\]]*=`)
	// wordsInBrackets finds what may be a shortcode with attributes that have no name.
	wordsInBrackets = regexp.MustCompile(`\[[^\s\d\[\]][^\s\[\]]*[\s=/]`)
)

// staticBlocks are core's blocks that show all the markup between their delimiters.
var staticBlocks = strings.Fields(`accordion accordion-heading accordion-item accordion-panel audio button buttons code column
	columns cover details embed file freeform gallery group heading html image list list-item math media-text more nextpage
	paragraph preformatted pullquote quote separator shortcode social-links spacer table text-columns verse video`)

// Content renders a post's content.
func Content(markup string) string {
	text, _ := withoutDelimiters(markup)
	if len(text) < len(markup) {
		return text // do_blocks leaves wpautop out
	}
	return Paragraphs(text)
}

// Hides reports whether the markup has a shortcode or a block that may keep part of it from a reader.
func Hides(markup string) bool {
	text, blockHides := withoutDelimiters(markup)
	return blockHides || shortcode.MatchString(text)
}

// MayHide is Hides for a reader who must not see even the words in a pair of brackets.
func MayHide(markup string) bool {
	text, blockHides := withoutDelimiters(markup)
	return blockHides || shortcode.MatchString(text) || wordsInBrackets.MatchString(text)
}

// withoutDelimiters also reports whether a block may keep some of its markup from a reader.
// A dynamic block without inner markup leaves nothing behind.
func withoutDelimiters(markup string) (text string, blockHides bool) {
	var out strings.Builder
	for start := delimiterStart.FindStringIndex(markup); start != nil; start = delimiterStart.FindStringIndex(markup) {
		length := strings.Index(markup[start[0]:], "-->")
		if length < 0 {
			return out.String() + markup, true
		}
		end := start[0] + length + len("-->")
		parts := delimiter.FindStringSubmatch(markup[start[0]:end])
		blockHides = blockHides || parts == nil || parts[3] == "" && !showsAll(parts[1], parts[2])
		out.WriteString(markup[:start[0]])
		markup = markup[end:]
	}
	return out.String() + markup, blockHides
}

// Delimiter is the comment that opens or closes a block.
type Delimiter struct {
	// Attributes is meant to be JSON, or is "".
	Name, Attributes string
	Closes           bool
}

// ReadDelimiter reads a whole comment, and reports whether it is a block's.
func ReadDelimiter(comment string) (Delimiter, bool) {
	parts := delimiter.FindStringSubmatch(comment)
	if parts == nil {
		return Delimiter{}, false
	}
	return Delimiter{Name: parts[1], Attributes: parts[2], Closes: strings.HasSuffix(delimiterStart.FindString(comment), "/wp:")}, true
}

// ShowsAll reports whether a reader gets the block's markup as it is stored.
func (d Delimiter) ShowsAll() bool { return showsAll(d.Name, d.Attributes) }

func showsAll(block, attributes string) bool {
	return slices.Contains(staticBlocks, strings.TrimPrefix(block, "core/")) && (attributes == "" || !hidesBlock(jsontext.Value(attributes)))
}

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
		passage = strings.TrimSpace(passage)
		switch {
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

// Excerpt renders the start of a post's content, as wp_trim_excerpt does for a post without an excerpt.
func Excerpt(content string) string {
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
		if kind != html.TextToken && blockTag.Match(tokens.Raw()) {
			text.WriteByte(' ') // wpautop has put a line's end there
		}
		name, _ := tokens.TagName()
		inCode = kind == html.StartTagToken && (string(name) == "script" || string(name) == "style")
	}
	var words []string
	for word := range strings.FieldsSeq(text.String()) {
		words = append(words, word)
		if len(words) == most {
			break
		}
	}
	return words
}

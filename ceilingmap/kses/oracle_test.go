package kses

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html"
)

var (
	unicodeEscape = regexp.MustCompile(`\\+u[0-9a-fA-F]{4}`)
	spaceEscape   = regexp.MustCompile(`\\[nrt]`)
	blockCloser   = regexp.MustCompile(`<!--\s+/wp:[a-z0-9_/-]+\s+-+->`)
	// stylesNothing matches an empty style, and the transparent background of coloured text.
	stylesNothing = regexp.MustCompile(`(?i)style\s*=\s*(?:"[\s;]*"|'[\s;]*')|style="background-color:rgba\(0, 0, 0, 0\)"|background-color:rgba\(0, 0, 0, 0\);`)
	anyComment    = regexp.MustCompile(`(?s)<!--.*?-->`)
	browserScheme = regexp.MustCompile(`^[\x00- ]*([a-zA-Z][a-zA-Z0-9+.-]*):`)
)

// loses tells whether the saved text lacks any ASCII character of the original, other than the spacing,
// quoting, escaping and punctuation that kses respells. It knows nothing of tags or lists.
func loses(original, saved string) bool {
	counts := map[rune]int{}
	for _, r := range substance(original) {
		counts[r]++
	}
	for _, r := range substance(saved) {
		counts[r]--
	}
	for r, missing := range counts {
		if missing > 0 && r < utf8.RuneSelf && !strings.ContainsRune(" \t\r\n\"'/\\;-={}", r) {
			return true
		}
	}
	return false
}

func substance(text string) string {
	for previous := ""; text != previous; {
		previous = text
		text = html.UnescapeString(unicodeEscape.ReplaceAllStringFunc(text, func(escape string) string {
			code, _ := strconv.ParseUint(escape[len(escape)-4:], 16, 16)
			return string(rune(code))
		}))
	}
	text = strings.ReplaceAll(spaceEscape.ReplaceAllString(text, " "), `\/`, "/")
	text = stylesNothing.ReplaceAllString(text, "")
	text = blockCloser.ReplaceAllString(text, "") // an empty block is saved without its closer
	return strings.ToLower(text)
}

// assertHarmless parses the text as a browser does: in a page whose next words would complete an
// open tag, both as stored and with block delimiters gone.
func assertHarmless(t *testing.T, rules *Rules, text string) {
	t.Helper()
	for _, body := range []string{text, anyComment.ReplaceAllString(text, "")} {
		page, err := html.Parse(strings.NewReader("<body>" + body + `img onerror=x " onerror=x ' onerror=x>`))
		if err != nil {
			return // nested deeper than the parser goes
		}
		for node := range page.Descendants() {
			if node.Type != html.ElementNode || node.Data == "html" || node.Data == "head" || node.Data == "body" {
				continue
			}
			allowed := rules.post[node.Data]
			if allowed == nil {
				t.Errorf("passed %q, in which a browser finds <%s>", text, node.Data)
			}
			for _, a := range node.Attr {
				scheme := browserScheme.FindStringSubmatch(lineBreaks.Replace(a.Val))
				if !allowed[a.Key] && !strings.HasPrefix(a.Key, "data-") ||
					rules.uriAttributes[a.Key] && scheme != nil && !rules.protocols[strings.ToLower(scheme[1])] {
					t.Errorf("passed %q, in which a browser finds <%s %s=%q>", text, node.Data, a.Key, a.Val)
				}
			}
		}
	}
}

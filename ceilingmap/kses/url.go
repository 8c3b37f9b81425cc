package kses

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

var (
	// anyColon matches each spelling that a browser or kses takes for a colon.
	anyColon = regexp.MustCompile(`(?i):|&(?:amp;|#0*38;|#x0*26;)?(?:colon;|#0*58(?:\D|$)|#x0*3a(?:[^0-9a-f]|$))`)
	// plainReference matches character references that kses and browsers decode alike.
	plainReference = regexp.MustCompile(`&(?:amp|quot|apos|lt|gt|#0*(?:3[2-9]|[4-9]\d|1[01]\d|12[0-6])|#[xX]0*[2-7][0-9a-fA-F]);`)
)

func decodePlainReferences(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return plainReference.ReplaceAllStringFunc(text, html.UnescapeString)
}

// url mirrors wp_kses_bad_protocol, for which all before the first colon is a scheme unless it holds
// "/?". That covers whatever a browser takes for one.
func (r *Rules) url(url string) string {
	if strings.ContainsAny(url, `\#`) && strings.Contains(decodePlainReferences(url), `\0`) {
		return `the \0`
	}
	for range 3 { // feed: may wrap another URL, twice
		scheme, rest, ok := cutScheme(url)
		if !ok {
			return ""
		}
		scheme = lower(trimSpace(decodePlainReferences(scheme)))
		switch {
		case scheme == "feed":
			url = rest
		case r.protocols[scheme]:
			return ""
		case scheme != "" && consistsOf(scheme, isSlug):
			return "the " + clip(scheme) + ": URL"
		default:
			return "the colon (write it as %3A) after " + quote(scheme)
		}
	}
	return "the nested feed: URL"
}

func cutScheme(url string) (scheme, rest string, ok bool) {
	scheme, rest, ok = strings.Cut(url, ":")
	if strings.Contains(scheme, "&") {
		if at := anyColon.FindStringIndex(url); at != nil {
			scheme, rest, ok = url[:at[0]], url[at[0]+1:], true
		}
	}
	return scheme, rest, ok && !strings.Contains(scheme, "/?")
}

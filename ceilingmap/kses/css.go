package kses

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

var (
	cssURL     = regexp.MustCompile(`url\([^)]+\)`)
	gradient71 = regexp.MustCompile(`(?:repeating-)?(?:linear|radial|conic)-gradient\((?:[^()]|\([^()]*\))*\)`)
	gradient61 = regexp.MustCompile(`^(?:repeating-)?(?:linear|radial|conic)-gradient\((?:[^()]|rgba?\([^()]*\))*\)$`)
	// transparentBackground is the declaration that the block editor adds to text that is given a colour.
	transparentBackground = regexp.MustCompile(`(^|;) *background-color: *rgba\(0, *0, *0, *0\) *(?:;|$)`)

	lineBreaks = strings.NewReplacer("\n", "", "\r", "", "\t", "")
)

// style checks a style attribute as kses reads it, and as a browser does.
func (r *Rules) style(element, value string) string {
	// kses drops an empty style, which some blocks have, and the transparent background. Neither styles anything.
	if strings.Contains(value, "rgba(") {
		value = transparentBackground.ReplaceAllString(value, "$1")
	}
	if strings.Trim(value, spaces+";") == "0" {
		return "the empty style attribute of <" + element + ">"
	}
	if !strings.Contains(value, "&") {
		return r.declarations(value)
	}
	if r.release < wp71 { // it splits declarations at an entity's semicolon
		return "the & in the style attribute of <" + element + ">"
	}
	if found := r.declarations(decodePlainReferences(value)); found != "" {
		return found
	}
	return r.declarations(html.UnescapeString(value))
}

// declarations mirrors safecss_filter_attr.
func (r *Rules) declarations(css string) string {
	if strings.Contains(css, `\0`) {
		return `the \0 in the CSS ` + quote(css)
	}
	if strings.ContainsAny(css, "\n\r\t") {
		css = lineBreaks.Replace(css)
	}
	for declaration := range strings.SplitSeq(css, ";") {
		property, value, ok := strings.Cut(declaration, ":")
		if !ok {
			if r.unsafePart(declaration) != "" {
				return "the CSS " + quote(trimSpace(declaration))
			}
		} else if found := r.declaration(trimSpace(property), trimSpace(value)); found != "" {
			return found
		}
	}
	return ""
}

func (r *Rules) declaration(property, value string) string {
	if !r.properties[property] && !isCustomProperty(property) {
		return "the CSS property " + quote(property)
	}
	if part := r.unsafeValue(property, value); part != "" {
		return "the CSS " + quote(property+": "+part)
	}
	return ""
}

func isCustomProperty(property string) bool {
	return len(property) > 2 && strings.HasPrefix(property, "--") && consistsOf(property, isSlug)
}

// unsafeValue returns the part of a value for which kses drops the declaration, or "".
func (r *Rules) unsafeValue(property, value string) string {
	custom := isCustomProperty(property)
	rest := value
	if r.urlProperties[property] && strings.Contains(value, "url(") || custom && strings.HasPrefix(value, "url(") {
		var unsafe string
		rest = cssURL.ReplaceAllStringFunc(value, func(call string) string {
			if unsafe == "" && !r.isSafeCSSURL(call[len("url("):len(call)-1]) {
				unsafe = call
			}
			return ""
		})
		if unsafe != "" {
			return unsafe
		}
	}
	if (custom || r.gradientProperties[property]) && strings.Contains(value, "-gradient(") {
		if r.release >= wp71 {
			rest = gradient71.ReplaceAllLiteralString(rest, "")
		} else if gradient61.MatchString(value) {
			return ""
		}
	}
	return r.unsafePart(rest)
}

func (r *Rules) isSafeCSSURL(url string) bool {
	url = trimSpace(url)
	if n := len(url); n >= 2 && url[0] == url[n-1] && (url[0] == '"' || url[0] == '\'') {
		url = trimSpace(url[1 : n-1])
	}
	// Here kses drops a URL that it would merely respell elsewhere.
	scheme, rest, ok := cutScheme(url)
	if ok && (!r.protocols[scheme] || url[len(scheme)] != ':' || rest != skipSpace(rest)) {
		return false
	}
	return url != "" && url != "0" && r.url(url) == ""
}

// unsafePart skips the allowed functions, and returns the first other one, or the whole value if it
// has a forbidden character.
func (r *Rules) unsafePart(value string) string {
	var previous byte
	for i := 0; i < len(value); {
		word, rest := span(value[i:], isWord)
		if strings.HasPrefix(rest, "(") {
			length := balanced(rest)
			if !r.functions[word] || length == 0 {
				for i > 0 && isSlug(value[i-1]) { // name all of color-mix
					i--
				}
				return value[i:len(value)-len(rest)] + "(…)"
			}
			i += len(word) + length
			continue
		}
		c := value[i]
		if c == '\\' || c == '&' || c == '=' || c == '}' || c == '*' && previous == '/' {
			return value
		}
		previous = c
		i += max(len(word), 1)
	}
	return ""
}

// balanced returns the length of the parenthesis that starts the text, or 0 if it never closes.
func balanced(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

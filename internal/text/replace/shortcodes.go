package replace

import (
	"slices"
	"strings"

	"wp-agent-gateway/internal/text/lazy"
)

// longestShortcode is how far the start and the end of a shortcode are looked for.
const longestShortcode = 2000

// shortcode matches brackets that hold a lone name, or a name and settings. Any others are taken for prose.
var shortcode = lazy.Regexp(`^\[/?[a-z][\w-]*(?:\s[^\[\]=]*=[^\[\]]*)?\s*/?\]`)

// openBracket returns where the bracket is that is still open at an offset, or -1.
func openBracket(stored string, at int) int {
	from := max(at-longestShortcode, 0)
	if last := strings.LastIndexAny(stored[from:at], "[]"); last >= 0 && stored[from+last] == '[' {
		return from + last
	}
	return -1
}

// isRead reports whether a reader sees the word at an offset. Of a shortcode, they see only some attributes.
func (s span) isRead(at int) bool {
	if !s.read {
		return false
	}
	start := openBracket(s.stored, at)
	if start < 0 {
		return true
	}
	code := shortcode().FindString(s.stored[start:min(at+longestShortcode, len(s.stored))])
	return code == "" || slices.ContainsFunc(tagAttribute().FindAllStringSubmatchIndex(code, -1), func(pair []int) bool {
		return pair[4] <= at-start && at-start < pair[5] && slices.Contains(readNames, code[pair[2]:pair[3]])
	})
}

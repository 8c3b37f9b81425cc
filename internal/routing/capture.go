package routing

import (
	"regexp"
	"strings"
	"sync"

	"wp-agent-gateway/internal/digits"
)

// capturer matches a call's route against one of the site's, and returns what its named groups hold.
type capturer func(route string) (captures map[string]string, ok bool)

func capturerOf(pattern, template string) capturer {
	if numberedPattern.MatchString(pattern) {
		return func(route string) (map[string]string, bool) { return captureNumbers(template, route) }
	}
	return captureByExpression(pattern)
}

// captureByExpression matches nothing if the pattern is PCRE that Go cannot follow.
func captureByExpression(pattern string) capturer {
	compile := sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(`(?i)^` + pattern + `$`) })
	return func(route string) (captures map[string]string, ok bool) {
		expression, err := compile()
		if err != nil {
			return nil, false
		}
		groups := expression.FindStringSubmatch(route)
		for i, group := range groups {
			if name := expression.SubexpNames()[i]; name != "" && group != "" {
				if captures == nil {
					captures = map[string]string{}
				}
				captures[name] = group
			}
		}
		return captures, groups != nil
	}
}

// numberedPattern matches the expression of a route whose segments are all words or
// captured numbers, as most are: /wp/v2/posts/(?P<id>[\d]+).
var numberedPattern = regexp.MustCompile(`^(/([\w-]+|\(\?P<\w+>(\[\\d\]|\\d)\+\)))+$`)

// captureNumbers does for such a route's template what its expression would, in a fraction of the time.
func captureNumbers(template, route string) (captures map[string]string, ok bool) {
	if strings.Count(template, "/") != strings.Count(route, "/") {
		return nil, false
	}
	for want := range strings.SplitSeq(template, "/") {
		var segment string
		segment, route, _ = strings.Cut(route, "/")
		name, isCapture := strings.CutPrefix(want, "{")
		switch {
		case !isCapture && strings.EqualFold(want, segment):
		case !isCapture || !digits.Only(segment):
			return nil, false
		case captures == nil:
			captures = map[string]string{strings.TrimSuffix(name, "}"): segment}
		default:
			captures[strings.TrimSuffix(name, "}")] = segment
		}
	}
	return captures, true
}

package routing

import (
	"regexp"
	"strings"
	"sync"

	"wp-agent-gateway/wprest"
)

// capturer matches a call's route against one of the site's. It hands found, if that
// is not nil, what each named group holds; a route that then fails to match may have given some.
type capturer func(route string, found func(name, text string)) bool

func capturerOf(pattern, template string) capturer {
	if numberedPattern.MatchString(pattern) {
		return captureNumbers(template)
	}
	return captureByExpression(pattern)
}

// from returns the captures of a route that matches, or nil if it has none.
func (c capturer) from(route string) (captures map[string]string) {
	c(route, func(name, text string) {
		if captures == nil {
			captures = map[string]string{}
		}
		captures[name] = text
	})
	return captures
}

// captureByExpression matches nothing if the pattern is PCRE that Go cannot follow.
func captureByExpression(pattern string) capturer {
	compile := sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(`(?i)^` + pattern + `$`) })
	return func(route string, found func(name, text string)) bool {
		expression, err := compile()
		if err != nil || found == nil {
			return err == nil && expression.MatchString(route)
		}
		groups := expression.FindStringSubmatch(route)
		for i, group := range groups {
			if name := expression.SubexpNames()[i]; name != "" && group != "" {
				found(name, group)
			}
		}
		return groups != nil
	}
}

// numberedPattern matches the expression of a route whose segments are all words or
// captured numbers, as most are: /wp/v2/posts/(?P<id>[\d]+).
var numberedPattern = regexp.MustCompile(`^(/([\w-]+|\(\?P<\w+>(\[\\d\]|\\d)\+\)))+$`)

// captureNumbers does for such a route's template what its expression would, in a fraction of the time.
func captureNumbers(template string) capturer {
	wanted := strings.Split(template, "/")
	return func(route string, found func(name, text string)) bool {
		if strings.Count(route, "/") != len(wanted)-1 {
			return false
		}
		for _, want := range wanted {
			var segment string
			segment, route, _ = strings.Cut(route, "/")
			name, isCapture := strings.CutPrefix(want, "{")
			switch {
			case !isCapture && strings.EqualFold(want, segment):
			case !isCapture || !wprest.IsDigits(segment):
				return false
			case found != nil:
				found(strings.TrimSuffix(name, "}"), segment)
			}
		}
		return true
	}
}

package routing_test

import (
	"regexp"
	"slices"
	"testing"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest/routing"
)

// Rules are found by their prefix, so one that a route's prefixes lack would silently not apply.
func FuzzAPatternIsFoundByThePrefixOfWhatItMatches(f *testing.F) {
	f.Add("GET /acme/v1/stats/{id}", "ACME/v1/stats/7")
	f.Add("* /a/007/*x/{rest...}", "a/7/x/b/c")
	f.Add("get,post /", "")
	f.Fuzz(func(t *testing.T, text, route string) {
		pattern, err := routing.ParsePattern(text)
		if route = "/" + route; err != nil {
			return
		}
		matches := pattern.Matches("GET", route)
		if again, err := routing.ParsePattern(pattern.String()); err != nil || again.Matches("GET", route) != matches {
			t.Errorf("%q, printed as %q, is another pattern: %v", text, pattern, err)
		}
		if matches && !slices.Contains(slices.Collect(routing.Prefixes(route)), pattern.Prefix()) {
			t.Errorf("%q matches %q, but has the prefix %q", text, route, pattern.Prefix())
		}
	})
}

func FuzzTheIndexFindsWhatARoutesExpressionMatches(f *testing.F) {
	f.Add(`/wp/v2/posts/(?P<id>[\d]+)`, "/wp/v2/Posts/4")
	f.Add(`/a/?b`, "/ab")
	f.Add(`/a/(?P<x>[)(]\)(b|c))/d`, "/a/()b/d")
	f.Add(`/a/b|/c/d`, "/c/d")
	f.Fuzz(func(t *testing.T, expression, route string) {
		compiled, err := regexp.Compile(`(?i)^` + expression + `$`)
		if err != nil || !plainRoute.MatchString(route) || !printableASCII.MatchString(expression) {
			return
		}
		index, err := routing.ParseIndex([]byte(`{"routes":{` + string(rawjson.Quote(expression)) + `:{"endpoints":[{"methods":["GET"]}]}}}`))
		if err != nil {
			t.Fatal(err)
		}
		if found := index.Find("GET", route) != nil; found != compiled.MatchString(route) {
			t.Errorf("%q for %q: found is %t", expression, route, found)
		}
	})
}

var plainRoute, printableASCII = regexp.MustCompile(`^(/[!-.0-~]+)+$`), regexp.MustCompile(`^[ -~]*$`)

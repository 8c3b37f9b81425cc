package routing

import (
	"fmt"
	"iter"
	"net/http"
	"path"
	"slices"
	"strings"

	"wp-agent-gateway/wprest"
)

// Pattern selects calls by method and route: "GET /acme/v1/stats/{id}".
//
// The method may be a list ("POST,PUT") or "*". In the route, {name} stands for
// one segment, a last {name...} for one or more, and * for any text within a
// segment. As in WordPress, case and a number's leading zeros do not count.
type Pattern struct {
	text     string
	methods  []string // nil for any
	segments []string // globs, in lower case
	named    []int    // the segments written as {name}
	tail     bool
}

// ParsePattern reads a pattern as an operator writes it.
func ParsePattern(text string) (Pattern, error) {
	words := strings.Fields(text)
	if len(words) != 2 || !strings.HasPrefix(words[1], "/") {
		return Pattern{}, fmt.Errorf(`%q is not a method and a route: write it like "GET /acme/v1/stats/{id}"`, text)
	}
	p := Pattern{text: strings.Join(words, " ")}
	if words[0] != "*" {
		p.methods = strings.Split(strings.ToUpper(words[0]), ",")
	}
	for _, method := range p.methods {
		if !wprest.IsMethod(method) {
			return Pattern{}, fmt.Errorf("%q is not a method: use GET, POST, PUT, PATCH, DELETE or *", method)
		}
	}
	segments := strings.Split(strings.Trim(strings.ToLower(words[1]), "/"), "/")
	if segments[0] == "wp-json" {
		return Pattern{}, fmt.Errorf("a route starts after /wp-json: leave that out of %q", text)
	}
	for i, segment := range segments {
		if strings.HasPrefix(segment, "{") && strings.HasSuffix(segment, "}") {
			p.tail = strings.HasSuffix(segment, "...}")
			if p.tail && i < len(segments)-1 {
				return Pattern{}, fmt.Errorf("%s may only end a route", segment)
			}
			segment, p.named = "*", append(p.named, i)
		}
		if strings.ContainsAny(segment, `{}?[]()\`) || strings.Contains(segment, "**") {
			return Pattern{}, fmt.Errorf("%q in %q is not a plain segment: use {name} for a whole segment, * within one, {name...} for the rest, and no query", segment, text)
		}
		clean, err := wprest.CleanRoute(segment)
		if err != nil {
			return Pattern{}, fmt.Errorf("no call can have the segment %q of %q: %w", segment, text, err)
		}
		p.segments = append(p.segments, wprest.Unpadded(strings.ToLower(clean[1:])))
	}
	return p, nil
}

func (p Pattern) String() string { return p.text }

// Prefix returns the whole segments that every matching route starts with, in
// the spelling of [Prefixes].
func (p Pattern) Prefix() string {
	var prefix string
	for _, segment := range p.segments {
		if segment == "" || strings.Contains(segment, "*") || wprest.IsDigits(segment) {
			break
		}
		prefix += "/" + segment
	}
	return prefix
}

// Prefixes yields a route in lower case, and each shorter run of its segments down to "".
func Prefixes(route string) iter.Seq[string] {
	return func(yield func(string) bool) {
		lower := strings.ToLower(route)
		for end := len(lower); end >= 0 && yield(lower[:end]); {
			end = strings.LastIndexByte(lower[:end], '/')
		}
	}
}

// Fits reports whether each {name} stands where the route's template captures
// something, so that /products/{id} is not taken for /products/batch.
func (p Pattern) Fits(template string) bool {
	segments := strings.Split(strings.TrimPrefix(template, "/"), "/")
	return !slices.ContainsFunc(p.named, func(i int) bool {
		if p.tail && i == len(p.segments)-1 {
			return false
		}
		return i >= len(segments) || !strings.Contains(segments[i], "{")
	})
}

// Matches reports whether the pattern selects the method on the route.
// HEAD counts as GET, because WordPress runs the same handler.
func (p Pattern) Matches(method, route string) bool {
	if p.methods != nil && !slices.Contains(p.methods, method) &&
		(method != http.MethodHead || !slices.Contains(p.methods, http.MethodGet)) {
		return false
	}
	rest, more := strings.ToLower(strings.TrimPrefix(route, "/")), true
	for _, glob := range p.segments {
		if !more {
			return false
		}
		var segment string
		segment, rest, more = strings.Cut(rest, "/")
		if !fitsGlob(glob, segment) && !fitsGlob(glob, wprest.Unpadded(segment)) {
			return false
		}
	}
	return !more || p.tail
}

func fitsGlob(glob, segment string) bool {
	ok, _ := path.Match(glob, segment)
	return ok
}

// MatchName reports whether a tool's name or a meta key fits a pattern, in which * stays within one segment.
func MatchName(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == name
	}
	ok, _ := path.Match(pattern, name)
	return ok
}

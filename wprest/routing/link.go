package routing

import (
	"cmp"
	"net/http"
	"strings"

	"wp-agent-gateway/wprest"
)

// linkLimits bounds the query of a link that the site wrote.
var linkLimits = wprest.Limits{Depth: wprest.MaxNesting, Pairs: 1000}

// Root is the address under which a site writes its own API links:
// https://example.com/wp-json/, or https://example.com/index.php?rest_route=/.
type Root string

// Cut returns the route and the query of a link into the API.
func (r Root) Cut(link string) (route, query string, ok bool) {
	base, _, plain := strings.Cut(string(r), "?")
	rest, ok := strings.CutPrefix(link, strings.TrimSuffix(base, "/"))
	route, query, _ = strings.Cut(rest, "?")
	if !ok || r == "" || route != "" && route[0] != '/' {
		return "", "", false
	}
	if !plain {
		return cmp.Or(route, "/"), query, true
	}
	params, err := wprest.ReadPairs(query, linkLimits)
	route, ok = params.Text("rest_route")
	if err != nil || !ok {
		return "", "", false
	}
	delete(params, "rest_route")
	return route, params.Query(), true
}

// Call returns the GET that a link into the API stands for.
func (r Root) Call(link string) (*wprest.Call, bool) {
	route, query, ok := r.Cut(link)
	route, routeErr := wprest.CleanRoute(route)
	params, queryErr := wprest.ReadPairs(query, linkLimits)
	if !ok || routeErr != nil || queryErr != nil {
		return nil, false
	}
	// WordPress echoes the whole query into paging links, our own pairs included.
	for _, name := range []string{"rest_route", "_method", wprest.NonceParam} {
		delete(params, name)
	}
	return &wprest.Call{Method: http.MethodGet, Route: route, Params: params}, true
}

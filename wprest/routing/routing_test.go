package routing_test

import (
	"errors"
	"net/http/httptest"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

func TestPatternsMatchAsWordPressRoutes(t *testing.T) {
	for _, row := range []struct {
		pattern      string
		hits, misses []string
	}{
		{"GET /a/{id}", []string{"GET /a/4", "HEAD /A/x"}, []string{"POST /a/4", "GET /a", "GET /a/4/b", "GET /ab/4"}},
		{"post,PUT /a/", []string{"POST /a", "PUT /a"}, []string{"PATCH /a", "HEAD /a"}},
		{"* /a/{rest...}", []string{"DELETE /a/b", "GET /a/b/c"}, []string{"GET /a"}},
		{"GET /a/x-*", []string{"GET /a/x-1"}, []string{"GET /a/x-1/2", "GET /a/y-1"}},
		{"GET /a/07", []string{"GET /a/7", "GET /a/007"}, []string{"GET /a/70"}},
		{"GET /a/1*", []string{"GET /a/15", "GET /a/015"}, []string{"GET /a/25"}},
		{"GET /café/%7Ex", []string{"GET /caf%C3%A9/~x", "GET /caf%c3%a9/~x"}, []string{"GET /cafe/~x"}},
		{"GET /", []string{"GET /"}, []string{"GET /a"}},
	} {
		pattern, err := routing.ParsePattern(row.pattern)
		testkit.Must(t, err)
		for want, calls := range map[bool][]string{true: row.hits, false: row.misses} {
			for _, call := range calls {
				method, route, _ := strings.Cut(call, " ")
				reached := false
				for prefix := range routing.Prefixes(route) {
					reached = reached || prefix == pattern.Prefix()
				}
				if pattern.Matches(method, route) != want || want && !reached {
					t.Errorf("%s on %s: want %t; its prefix is reached: %t", pattern, call, want, reached)
				}
			}
		}
	}
}

func TestAPatternThatCouldNeverMatchIsAnError(t *testing.T) {
	for _, text := range []string{"", "/a", "GET a", "FETCH /a", "GET /wp-json/a", "GET /{a...}/b", "GET /a?b=1", "GET /a/**", `GET /(?P<id>\d+)`, "GET /a/../b", "GET /100%"} {
		if _, err := routing.ParsePattern(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestANamedSegmentFitsOnlyACapture(t *testing.T) {
	pattern, err := routing.ParsePattern("GET /products/{id}")
	testkit.Must(t, err)
	if !pattern.Fits("/products/{n}") || pattern.Fits("/products/batch") || pattern.Fits("/products") {
		t.Error("want a fit for /products/{n} alone")
	}
}

func TestBindMakesACallAgreeWithItsRoute(t *testing.T) {
	index, err := routing.ParseIndex([]byte(`{"routes":{
		"/wp/v2/posts/(?P<id>[\\d]+)":{"namespace":"wp/v2","endpoints":[{"methods":["GET"]},{"methods":["POST","PUT"]}]},
		"/wp/v2/t/(?P<id>([^\\/)]+(?:\\/x)?))/r":{"namespace":"wp/v2","endpoints":[{"methods":["GET"]}]},
		"/wp/v2/ahead/(?!x)":{"namespace":"wp/v2","endpoints":[{"methods":["GET"]}]}}}`))
	testkit.Must(t, err)
	for line, want := range map[string]string{
		"PUT /wp-json/WP/V2/Posts/04?id=4&a=1": `/wp/v2/posts/{id} POST,PUT: PUT /wp/v2/posts/04 {"a":"1"}`,
		"HEAD /wp-json/wp/v2/posts/4":          `/wp/v2/posts/{id} GET: HEAD /wp/v2/posts/4 {}`,
		"GET /wp-json/wp/v2/T/Ab/x/R":          `/wp/v2/t/{id}/r GET: GET /wp/v2/t/Ab/x/r {}`,
		"PUT /wp-json/wp/v2/posts/4?id=8":      "ambiguous",
		"PUT /wp-json/wp/v2/posts/4?id=4abc":   "ambiguous",
		"PUT /wp-json/wp/v2/posts/4?id[]=4":    "ambiguous",
		"DELETE /wp-json/wp/v2/posts/4":        "no route",
		"GET /wp-json/wp/v2/ahead/y":           "no route",
	} {
		method, target, _ := strings.Cut(line, " ")
		call, err := wprest.Read(httptest.NewRequest(method, target, nil), wprest.Limits{Depth: 64, Pairs: 1000})
		testkit.Must(t, err)
		got := "no route"
		if match, err := index.Bind(call); errors.Is(err, wprest.ErrAmbiguous) {
			got = "ambiguous"
		} else if match != nil {
			got = match.Template + " " + strings.Join(match.Methods, ",") + ": " + call.Method + " " + call.Route + " " + string(call.Params.Object())
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
	if _, err := routing.ParseIndex([]byte(`{"routes":[]}`)); err == nil {
		t.Error("an index without routes was accepted")
	}
}

package routing

import (
	"maps"
	"testing"
)

func FuzzARouteCapturesWhatItsExpressionWould(f *testing.F) {
	for _, pattern := range []string{`/wp/v2/posts`, `/wp/v2/posts/(?P<id>[\d]+)`, `/a-b/(?P<parent>\d+)/K/(?P<id>[\d]+)`, `/(?P<id>\d+)/(?P<id>\d+)`, `/a.b`} {
		for _, route := range []string{
			"", "/", "/WP/v2/posts", "/wp/v2/posts/", "/wp/v2/posts/007", "/wp/v2/posts/4\n", "/wp/v2/posts/4x", "/wp/v2/posts/{id}",
			"wp/v2/posts/4/", "/a-b/1/\u212a/2", "/1/2", "/axb",
		} {
			f.Add(pattern, route)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, route string) {
		quick, slow := capturerOf(pattern, Template(pattern)), captureByExpression(pattern)
		matched, ok := quick(route, nil), slow(route, nil)
		if got, want := quick.from(route), slow.from(route); matched != ok || ok && !maps.Equal(got, want) {
			t.Fatalf("%s on %q: %v and %t, want %v and %t", pattern, route, got, matched, want, ok)
		}
	})
}

package shape

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func FuzzLinksAreFoundAsByAnExpression(f *testing.F) {
	for _, seed := range []string{``, `<a>; rel="next", <b,c>; rel="prev"`, `x<a<b>c>d<`, `<>`, `><a`} {
		f.Add(seed)
	}
	expression := regexp.MustCompile(`<([^>]*)>([^<]*)`)
	f.Fuzz(func(t *testing.T, header string) {
		var got, want []string
		for target, attributes := range linksIn(header) {
			got = append(got, target, attributes)
		}
		for _, link := range expression.FindAllStringSubmatch(header, -1) {
			want = append(want, link[1], strings.TrimRight(link[2], ", "))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("found %q, want %q", got, want)
		}
	})
}

package routing_test

import (
	"bytes"
	"testing"

	"wp-agent-gateway/wprest/routing"
)

func TestRootRecognisesOnlyLinksIntoTheAPI(t *testing.T) {
	const pretty, plain = "https://example.com/wp-json/", "https://example.com/index.php?rest_route=/"
	for _, row := range []struct {
		root       routing.Root
		link, want string
	}{
		{pretty, pretty + "wp/v2/posts?page=2&_gateway=N&_method=GET", `GET /wp/v2/posts {"page":"2"}`},
		{pretty, "https://example.com/wp-json", `GET / {}`},
		{pretty, "https://example.com/wp-json-other/a", ""},
		{pretty, "https://example.org/wp-json/a", ""},
		{pretty, pretty + "a/../b", ""},
		{plain, "https://example.com/index.php?page=2&rest_route=%2Fwp%2Fv2%2Fposts", `GET /wp/v2/posts {"page":"2"}`},
		{plain, "https://example.com/index.php?p=4", ""},
		{"", "/a", ""},
	} {
		var got string
		if call, ok := row.root.Call(row.link); ok {
			got = call.Method + " " + call.Route + " " + string(call.Params.Object())
		}
		if got != row.want {
			t.Errorf("%s under %s: got %q, want %q", row.link, row.root, got, row.want)
		}
	}
}

func FuzzALinkMeansTheSameInEitherStyleOfPermalink(f *testing.F) {
	const pretty, plain = "https://example.com/wp-json/", "https://example.com/index.php?rest_route=/"
	f.Add("page=2&include[]=1&a[b][c]=%20+")
	f.Add("_method=DELETE&_embed")
	f.Fuzz(func(t *testing.T, query string) {
		fromPlain, ok := routing.Root(plain).Call(plain + "wp/v2/posts&" + query)
		if !ok {
			return
		}
		fromPretty, ok := routing.Root(pretty).Call(pretty + "wp/v2/posts?" + query)
		if !ok || fromPlain.Method != "GET" || !bytes.Equal(fromPlain.Params.Object(), fromPretty.Params.Object()) {
			t.Errorf("%q gives %+v and %+v", query, fromPlain, fromPretty)
		}
	})
}

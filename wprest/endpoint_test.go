package wprest_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/wprest"
)

func TestOnlyARouteThatNoServerRewritesGoesInThePath(t *testing.T) {
	for route, inPath := range map[string]bool{
		"/": true, "/wp/v2/posts/4": true, "/wp/v2/templates/theme//home": true, "/acme/v1/caf%c3%a9%20bar": true,
		"/a%2f..%2f..%2fxmlrpc.php": false, "/wp/v2//users/me": false, "/wp/v2/users;x/me": false, "/a%3fb": false, "/a%25b": false,
		"/xmlrpc.php": false, "/wp-content/debug.log": false, "/wp-abilities/v1": true,
	} {
		request, err := (&wprest.Call{Method: http.MethodPost, Route: route}).RequestInPath(t.Context(), "https://site/wp-json/", true)
		testkit.Must(t, err)
		want := "/wp-json" + route
		if !inPath {
			want = "/wp-json/?rest_route=" + strings.ReplaceAll(url.QueryEscape(route), "%2F", "/")
		}
		testkit.Equal(t, route, request.URL.RequestURI(), want)
	}
}

package gatewaytest

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// Replaying returns an address for [Config.URL] that asks the site each thing once, and
// from then on repeats its reply. That leaves PHP out of a benchmark.
func Replaying(t testing.TB, site *wptest.Site) string {
	t.Helper()
	origin, err := url.Parse(site.URL)
	testkit.Must(t, err)
	wordpress := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(origin) }}
	var replies sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		query.Del("_gateway") // differs each time, to get past caches
		key := r.Method + query.Encode() + r.Header.Get("Authorization")
		kept, ok := replies.Load(key)
		if !ok {
			recorder := httptest.NewRecorder()
			wordpress.ServeHTTP(recorder, r)
			kept, _ = replies.LoadOrStore(key, recorder)
		}
		reply, _ := kept.(*httptest.ResponseRecorder)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes()) //nolint:gosec // The reply is that of the test's own site.
	}))
	t.Cleanup(server.Close)
	return server.URL
}

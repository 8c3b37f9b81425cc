package proxy_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// relayWith puts a server in front of the site that lets answer send the reply to a call on the posts.
func relayWith(t *testing.T, site *wptest.Site, answer func(http.ResponseWriter, *httptest.ResponseRecorder)) string {
	t.Helper()
	target, err := url.Parse(site.URL)
	testkit.Must(t, err)
	onward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header, r.Trailer), "OF-THE-AGENT") || r.Header.Get("Te") != "" {
			t.Errorf("the agent's headers reached the site: %v", r.Header)
		}
		if !strings.Contains(r.URL.RequestURI(), "marked") {
			onward.ServeHTTP(w, r)
			return
		}
		sent := httptest.NewRecorder()
		onward.ServeHTTP(sent, r)
		answer(w, sent)
	}))
	t.Cleanup(relay.Close)
	return relay.URL
}

func TestNothingOfTheSitesResponseReachesTheAgentUnjudged(t *testing.T) {
	site := wptest.Open(t)
	for name, row := range map[string]struct {
		answer func(http.ResponseWriter, *httptest.ResponseRecorder)
		status string
	}{
		"an interim reply and trailers": {status: "200", answer: func(w http.ResponseWriter, sent *httptest.ResponseRecorder) {
			w.Header().Set("X-Early", "OF-THE-SITE")
			w.WriteHeader(http.StatusEarlyHints)
			maps.Copy(w.Header(), sent.Header())
			w.Header().Del("Content-Length")
			w.Header().Set("Trailer", "X-Late")
			_, _ = sent.Body.WriteTo(w)
			w.Header().Set("X-Late", "OF-THE-SITE")
			w.Header().Set(http.TrailerPrefix+"X-Later", "OF-THE-SITE")
		}},
		"a change of protocol": {status: "502", answer: func(w http.ResponseWriter, _ *httptest.ResponseRecorder) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: OF-THE-SITE\r\n\r\nOF-THE-SITE")
				conn.Close()
			}
		}},
	} {
		g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: personAgent, URL: relayWith(t, site, row.answer)})
		conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
		testkit.Must(t, err)
		fmt.Fprintf(conn, "GET %s?search=marked HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nConnection: close\r\n"+
			"TE: trailers\r\nCookie: OF-THE-AGENT\r\nX-Forwarded-For: OF-THE-AGENT\r\n\r\n", postsURL, g.Agent(t, "person").Token)
		raw, err := io.ReadAll(conn)
		testkit.Must(t, errors.Join(err, conn.Close()))
		if got := string(raw); !strings.HasPrefix(got, "HTTP/1.1 "+row.status) || strings.Contains(got, "OF-THE-SITE") || strings.Contains(got, "Trailer") {
			t.Errorf("%s: the agent got %q, want status %s and nothing of the site's own", name, got, row.status)
		}
	}
}

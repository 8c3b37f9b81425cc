// Package untidy gives tests a real WordPress with the conditions of real sites.
//
// Each condition lasts until the end of the test that applied it.
package untidy

import (
	"bytes"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// Site is WordPress behind a loopback proxy, which stands for its host, CDN or firewall.
type Site struct {
	*wptest.Site
	// Front is the proxy's address.
	Front string

	origin http.Handler
	layer  atomic.Pointer[Layer]
	server *httptest.Server
}

// Layer handles a request in place of the proxy, and may pass it on to the origin.
type Layer func(w http.ResponseWriter, r *http.Request, origin http.Handler)

// Open returns a site that is still tidy.
func Open(t testing.TB) *Site {
	t.Helper()
	s := &Site{Site: wptest.Open(t)}
	target, err := url.Parse(s.URL)
	testkit.Must(t, err)
	s.origin = &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		// The default would log each call that a gateway gives up on.
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	s.listen(t, "127.0.0.1:0")
	s.Front = s.server.URL
	t.Cleanup(func() { s.server.Close() })
	return s
}

func (s *Site) listen(t testing.TB, address string) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	testkit.Must(t, err)
	s.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if layer := s.layer.Load(); layer != nil {
			(*layer)(w, r, s.origin)
		} else {
			s.origin.ServeHTTP(w, r)
		}
	}))
	s.server.Listener.Close()
	s.server.Listener = listener
	s.server.Start()
}

// Through puts a layer in front of the site.
func (s *Site) Through(t testing.TB, layer Layer) {
	before := s.layer.Swap(&layer)
	t.Cleanup(func() { s.layer.Store(before) })
}

// Down closes the proxy's port.
func (s *Site) Down(t testing.TB) {
	address := s.server.Listener.Addr().String()
	s.server.Close()
	t.Cleanup(func() { s.listen(t, address) })
}

// Rewriting is a layer that changes each of the origin's replies.
func Rewriting(change func(r *http.Request, reply *httptest.ResponseRecorder)) Layer {
	return func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		reply := httptest.NewRecorder()
		origin.ServeHTTP(reply, r)
		change(r, reply)
		replay(w, reply)
	}
}

func replay(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), reply.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(reply.Code)
	_, _ = io.Copy(w, bytes.NewReader(reply.Body.Bytes()))
}

// Answering is a layer that lets nothing reach the origin. header is pairs of name and value.
func Answering(status int, body string, header ...string) Layer {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

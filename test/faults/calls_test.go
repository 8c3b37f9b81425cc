package faults

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

const (
	posts = "/wp-json/wp/v2/posts"
	media = "/wp-json/wp/v2/media"

	http1, http2 = "http/1.1", "h2"
)

func titled(title string) string { return fmt.Sprintf(`{"title":%q}`, title) }

// client calls the running gateway by one protocol.
type client struct {
	*http.Transport
	url string
}

func (g *gateway) client(t *testing.T, protocol string) client {
	t.Helper()
	certificate, err := os.ReadFile(g.inside(certs.SelfSignedPath(g.path("state"))))
	testkit.Must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	var only http.Protocols
	only.SetHTTP1(protocol == http1)
	only.SetHTTP2(protocol == http2)
	c := client{url: g.url, Transport: &http.Transport{
		Protocols: &only, TLSClientConfig: &tls.Config{RootCAs: roots, NextProtos: []string{protocol}}, MaxIdleConnsPerHost: 16,
	}}
	t.Cleanup(c.CloseIdleConnections)
	return c
}

// inside is a path as the running gateway sees it, which may have mounts of its own.
func (g *gateway) inside(path string) string {
	return fmt.Sprintf("/proc/%d/root%s", g.process.Process.Pid, path)
}

// open returns once the reply's headers have come. header is pairs of name and value.
func (c client) open(ctx context.Context, token, method, target string, body io.Reader, header ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+target, body)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	return c.RoundTrip(request)
}

// do is safe in any goroutine. A call that got no whole reply has status 0, and the error for its body.
func (c client) do(ctx context.Context, token, method, target, body string, header ...string) gatewaytest.Reply {
	return read(c.open(ctx, token, method, target, strings.NewReader(body), header...))
}

func read(response *http.Response, err error) gatewaytest.Reply {
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return gatewaytest.Reply{Body: []byte(err.Error())}
	}
	return gatewaytest.Reply{Status: response.StatusCode, Header: response.Header, Body: body}
}

func wantStatus(t *testing.T, reply gatewaytest.Reply, status int) {
	t.Helper()
	if reply.Status != status {
		t.Errorf("got %v, want status %d", reply, status)
	}
}

func wantRefusal(t *testing.T, reply gatewaytest.Reply, reason enforce.Reason, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if reply.Reason() != reason || !strings.Contains(reply.Text("message"), phrase) {
			t.Errorf("got %v, want %s and %q", reply, reason, phrase)
		}
	}
}

func (g *gateway) adminGet(t *testing.T, path string) gatewaytest.Reply {
	return client{&http.Transport{DisableKeepAlives: true}, g.admin}.do(t.Context(), "", "GET", path, "")
}

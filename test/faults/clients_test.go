package faults

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/testkit"
)

// large is more than the kernel buffers between two sockets.
const large = 8 << 20

// deafConn stops reading part of the way into a large reply, as a frozen client does.
type deafConn struct {
	net.Conn
	left  int
	until <-chan struct{}
}

func (c *deafConn) Read(p []byte) (int, error) {
	if c.left < 0 {
		<-c.until
	}
	n, err := c.Conn.Read(p)
	c.left -= n
	return n, err
}

// stalledBody is the start of a JSON body whose rest never comes.
func stalledBody(t *testing.T) io.Reader {
	body, rest := io.Pipe()
	go func() { _, _ = io.WriteString(rest, `{"title":"`) }()
	// Go's client waits for the body's end even when its connection has failed, so a failing test needs one.
	giveUp := time.AfterFunc(40*time.Second, func() { rest.Close() })
	t.Cleanup(func() {
		giveUp.Stop()
		rest.Close()
	})
	return body
}

// None of these clients ever hangs up, so the gateway comes to rest only by cutting each one off.
func TestSlowClientsAreCutOffAndHoldNobodyUp(t *testing.T) {
	g := install(t, "limits: {header_timeout: 3s, read_timeout: 3s, write_timeout: 3s, idle_timeout: 3s}")
	g.start(t)
	expectNoLeaks := g.watchForLeaks(t)
	g.wp.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		if !strings.Contains(r.RequestURI, "/lab/v1/stats") {
			closing(w, r, origin)
			return
		}
		w.Header().Set("Connection", "close")
		w.Header().Set("Content-Type", "application/zip")
		_, _ = w.Write(make([]byte, large))
	})
	before := g.wp.Fingerprint(t)

	var refusals sync.WaitGroup
	for _, protocol := range []string{http1, http2} {
		g.stallInHeaders(t, protocol)
		g.stallInReplies(t, protocol)
		for _, target := range []string{posts, "/mcp"} {
			c, body := g.client(t, protocol), stalledBody(t)
			refusals.Go(func() {
				reply := read(c.open(t.Context(), g.writer, "POST", target, body))
				if reply.Status != http.StatusRequestTimeout || !strings.Contains(string(reply.Body), string(enforce.TooSlow)) {
					t.Errorf("%s, %s: %v", protocol, target, reply)
				}
			})
			stranger, itsBody := g.client(t, protocol), stalledBody(t)
			go func() { read(stranger.open(t.Context(), "forged", "POST", target, itsBody)) }()
		}
		wantStatus(t, g.client(t, protocol).do(t.Context(), g.writer, "GET", posts, ""), http.StatusOK)
	}
	silent, err := net.Dial("tcp", strings.TrimPrefix(g.url, "https://"))
	testkit.Must(t, err)
	defer silent.Close()

	refusals.Wait()
	expectNoLeaks()
	if g.wp.Fingerprint(t) != before {
		t.Error("the database changed")
	}
}

func (g *gateway) stallInHeaders(t *testing.T, protocol string) {
	const emptySettings, longHeadersFrame = "\x00\x00\x00\x04\x00\x00\x00\x00\x00", "\x00\x01\x00\x01\x04\x00\x00\x00\x01"
	beginning := map[string]string{
		http1: "POST /mcp HTTP/1.1\r\nHost: gateway\r\nAuthori",
		http2: "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + emptySettings + longHeadersFrame + "\x82",
	}
	connection, err := tls.Dial("tcp", strings.TrimPrefix(g.url, "https://"), g.client(t, protocol).TLSClientConfig)
	testkit.Must(t, err)
	t.Cleanup(func() { connection.Close() })
	_, err = io.WriteString(connection, beginning[protocol])
	testkit.Must(t, err)
}

// stallInReplies asks for large replies. One client stops reading its socket, and in HTTP/2 another only stops granting room.
func (g *gateway) stallInReplies(t *testing.T, protocol string) {
	for _, call := range [][3]string{
		{"GET", "/wp-json/lab/v1/stats", ""},
		{"POST", "/mcp", `{"jsonrpc":"2.0","method":"ping","id":"` + strings.Repeat("x", large) + `"}`},
	} {
		deaf := g.client(t, protocol)
		deaf.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 2 * large}
		deaf.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			connection, err := new(net.Dialer).DialContext(ctx, network, address)
			return &deafConn{Conn: connection, left: 64 << 10, until: t.Context().Done()}, err
		}
		clients := []client{deaf}
		if protocol == http2 {
			clients = append(clients, g.client(t, protocol))
		}
		for _, c := range clients {
			response, err := c.open(t.Context(), g.person, call[0], call[1], strings.NewReader(call[2]))
			testkit.Must(t, err)
			t.Cleanup(func() { response.Body.Close() })
			if response.StatusCode != http.StatusOK || response.ContentLength < large {
				t.Fatalf("%s, %s: status %d with %d bytes", protocol, call[1], response.StatusCode, response.ContentLength)
			}
		}
	}
}

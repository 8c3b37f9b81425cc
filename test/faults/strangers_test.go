package faults

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	frames "golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"wp-agent-gateway/test/testkit"
)

// unreadStreams is an HTTP/2 client that asks a hundred times, with large headers, and grants no room for a reply.
func unreadStreams(t *testing.T) []byte {
	var sent, block bytes.Buffer
	sent.WriteString(frames.ClientPreface)
	framer, fields := frames.NewFramer(&sent, nil), hpack.NewEncoder(&block)
	testkit.Must(t, framer.WriteSettings(frames.Setting{ID: frames.SettingInitialWindowSize}))
	for stream := uint32(1); stream < 200; stream += 2 {
		block.Reset()
		for _, field := range [][2]string{{":method", "GET"}, {":scheme", "https"}, {":authority", "a"}, {":path", posts}} {
			testkit.Must(t, fields.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]}))
		}
		for range 50 {
			testkit.Must(t, fields.WriteField(hpack.HeaderField{Name: "cookie", Value: strings.Repeat("a", 3800)}))
		}
		testkit.Must(t, framer.WriteHeaders(frames.HeadersFrameParam{StreamID: stream, BlockFragment: block.Bytes(), EndHeaders: true, EndStream: true}))
	}
	return sent.Bytes()
}

// No time-out ends within the test, so a connection is closed only to make room.
func TestStrangersMakeRoomForEachOtherAndForAgents(t *testing.T) {
	g := install(t, "limits: {header_timeout: 1h, read_timeout: 1h, write_timeout: 1h, idle_timeout: 1h}")
	g.start(t)
	public, admin := strings.TrimPrefix(g.url, "https://"), strings.TrimPrefix(g.admin, "http://")
	emptyHeaders := []byte("GET / HTTP/1.1\r\nHost: a\r\n")
	for i := range 35_000 {
		emptyHeaders = fmt.Appendf(emptyHeaders, "%x:\r\n", i)
	}
	kept := g.client(t, http1)
	wantStatus(t, kept.do(t.Context(), g.writer, "GET", posts, ""), http.StatusOK)

	for _, row := range []struct {
		name, address, protocol string
		sent                    []byte
		opened, atMostLeft      int
	}{
		{"silent", public, "", nil, 600, 512},
		{"in headers", public, http1, emptyHeaders, 20, 10},
		{"unread streams", public, http2, unreadStreams(t), 6, 2},
		{"silent at the admin listener", admin, "", nil, 100, 64},
		{"in headers at the admin listener", admin, "", emptyHeaders, 6, 3},
	} {
		t.Run(row.name, func(t *testing.T) {
			var dropped atomic.Int32
			for range row.opened {
				socket, err := net.Dial("tcp", row.address)
				testkit.Must(t, err)
				t.Cleanup(func() { socket.Close() })
				conn := socket
				if row.protocol != "" {
					config := g.client(t, row.protocol).TLSClientConfig
					config.ServerName = "127.0.0.1"
					conn = tls.Client(socket, config)
				}
				go func() {
					_, _ = conn.Write(row.sent) // Reading tells of a drop too.
					_, _ = io.Copy(io.Discard, conn)
					dropped.Add(1)
				}()
			}
			testkit.Eventually(t, "strangers to be dropped", func() bool { return row.opened-int(dropped.Load()) <= row.atMostLeft })
			for _, protocol := range []string{http1, http2} {
				wantStatus(t, g.client(t, protocol).do(t.Context(), g.writer, "GET", posts, ""), http.StatusOK)
			}
			wantStatus(t, g.adminGet(t, "/readyz"), http.StatusOK)
		})
	}

	// The agent's own connection is the oldest of all.
	var reused bool
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { reused = info.Reused }})
	wantStatus(t, kept.do(ctx, g.writer, "GET", posts, ""), http.StatusOK)
	testkit.Equal(t, "the agent's connection was kept", reused, true)
}

func TestOverHTTP2LinksAreSecureAndAStopLetsACallFinish(t *testing.T) {
	g := install(t, "")
	g.start(t)
	c := g.client(t, http2)
	if link := c.do(t.Context(), g.writer, "GET", posts, "").Text("0._links.collection.0.href"); link != g.url+posts {
		t.Errorf("got the link %q", link)
	}
	g.wp.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		if strings.Contains(r.RequestURI, "search=last") {
			_ = g.process.Process.Signal(syscall.SIGTERM)
			testkit.Eventually(t, "the listener to close", func() bool {
				socket, err := net.Dial("tcp", strings.TrimPrefix(g.url, "https://"))
				return err != nil || socket.Close() != nil
			})
		}
		origin.ServeHTTP(w, r)
	})
	wantStatus(t, c.do(t.Context(), g.writer, "GET", posts+"?search=last", ""), http.StatusOK)
	testkit.Must(t, g.process.Wait())
}

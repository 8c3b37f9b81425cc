package conns

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	frames "golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"wp-agent-gateway/test/testkit"
)

type fixture struct {
	*httptest.Server
	listener *Listener
}

// serve admits a request that has a token, and never answers one for /stall.
func serve(t *testing.T, limits Limits) fixture {
	ended := make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := Begin(r)
		defer request.End()
		if r.Header.Get("Authorization") != "" {
			request.Admit()
		}
		if r.URL.Path == "/stall" {
			<-ended
		}
		if request.IsLast() {
			w.Header().Set("Connection", "close")
		}
	}))
	listener := Limit(server.Listener, limits)
	server.Listener, server.EnableHTTP2 = listener, false
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.Config.ConnContext, server.Config.MaxHeaderBytes, server.Config.ErrorLog = Context, 256<<10, log.New(io.Discard, "", 0)
	ServeHTTP2(server.Config)
	server.StartTLS()
	t.Cleanup(server.Close)
	t.Cleanup(func() { close(ended) })
	return fixture{server, listener}
}

// dial returns a client that sends each write as one record, as OpenSSL does.
func (f fixture) dial(t *testing.T, protocol string) *tls.Conn {
	config := f.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	config.NextProtos, config.DynamicRecordSizingDisabled = []string{protocol}, true
	client, err := tls.Dial("tcp", f.listener.Addr().String(), config)
	testkit.Must(t, err)
	t.Cleanup(func() { client.Close() })
	testkit.Must(t, client.SetDeadline(time.Now().Add(time.Minute)))
	return client
}

func (f fixture) await(t *testing.T, what string, holds func(*Listener) bool) {
	t.Helper()
	testkit.Eventually(t, what, func() bool {
		f.listener.mu.Lock()
		defer f.listener.mu.Unlock()
		return holds(f.listener)
	})
}

// withholdGrace keeps the connections that hold room from ever having had their grace, as a flood that is renewed does.
func (f fixture) withholdGrace() {
	f.listener.mu.Lock()
	defer f.listener.mu.Unlock()
	for e := f.listener.strangers.heavy.Front(); e != nil; e = e.Next() {
		e.Value = entry{e.Value.(entry).conn, time.Now().Add(time.Hour)}
	}
}

type answer struct {
	StatusCode int
	Close      bool
}

func ask(t *testing.T, client net.Conn, request string) answer {
	t.Helper()
	_, err := io.WriteString(client, request)
	testkit.Must(t, err)
	reply, err := http.ReadResponse(bufio.NewReader(client), nil)
	testkit.Must(t, err)
	testkit.Must(t, reply.Body.Close())
	return answer{reply.StatusCode, reply.Close}
}

const (
	strangersCall = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
	agentsCall    = "GET / HTTP/1.1\r\nHost: a\r\nAuthorization: token\r\n\r\n"
)

var (
	agentsWrite   = "POST / HTTP/1.1\r\nHost: a\r\nAuthorization: token\r\nContent-Length: 15000\r\n\r\n" + strings.Repeat("x", 15000)
	endlessHeader = "GET / HTTP/1.1\r\nHost: a\r\n" + strings.Repeat("a:\r\n", 3750)
)

// multiplexedPost starts an HTTP/2 connection with a request, and so many bytes of its body.
func multiplexedPost(t *testing.T, path, token string, size int) []byte {
	var sent, block bytes.Buffer
	sent.WriteString(frames.ClientPreface)
	framer, fields := frames.NewFramer(&sent, nil), hpack.NewEncoder(&block)
	for _, field := range [][2]string{{":method", "POST"}, {":scheme", "https"}, {":authority", "a"}, {":path", path}, {"authorization", token}} {
		testkit.Must(t, fields.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]}))
	}
	testkit.Must(t, framer.WriteSettings())
	testkit.Must(t, framer.WriteHeaders(frames.HeadersFrameParam{StreamID: 1, BlockFragment: block.Bytes(), EndHeaders: true}))
	for ; size > 0; size -= maxFrame {
		testkit.Must(t, framer.WriteData(1, false, make([]byte, min(size, maxFrame))))
	}
	return sent.Bytes()
}

func TestAWriteWhoseBodyComesWithItsHeadersPassesAFlood(t *testing.T) {
	for protocol, flood := range map[string][]byte{"http/1.1": []byte(endlessHeader), "h2": multiplexedPost(t, "/stall", "", 30_000)} {
		t.Run(protocol, func(t *testing.T) {
			f := serve(t, Limits{Strangers: 64, Idle: 64, Bytes: 1200 << 10})
			holders := map[string]int{"http/1.1": 4, "h2": 1}[protocol]
			for range holders {
				_, err := f.dial(t, protocol).Write(flood)
				testkit.Must(t, err)
			}
			f.await(t, "the room to be taken", func(l *Listener) bool { return l.strangers.heavy.Len() == holders })
			f.withholdGrace()
			if protocol == "h2" {
				_, err := f.dial(t, protocol).Write(flood)
				testkit.Must(t, err)
			}
			_, err := f.dial(t, "h2").Write(multiplexedPost(t, "/", "token", 15_000))
			testkit.Must(t, err)
			f.await(t, "the write over HTTP/2 to be admitted", func(l *Listener) bool { return l.known.idle.Len() == 1 })
			testkit.Equal(t, "the status", ask(t, f.dial(t, "http/1.1"), agentsWrite).StatusCode, http.StatusOK)
		})
	}
}

func TestHeadersCannotHideBehindARequest(t *testing.T) {
	f := serve(t, Limits{Strangers: 64, Idle: 64, Bytes: 1 << 20})
	testkit.Equal(t, "closed after a plain request", ask(t, f.dial(t, "http/1.1"), strangersCall).Close, false)
	testkit.Equal(t, "closed after an agent's write", ask(t, f.dial(t, "http/1.1"), agentsWrite).Close, false)
	testkit.Equal(t, "closed before the hidden headers", ask(t, f.dial(t, "http/1.1"), strangersCall+endlessHeader).Close, true)
}

func TestRequestsThatLingerAreDroppedBeforeOneThatHasJustCome(t *testing.T) {
	const lingering = 4
	f := serve(t, Limits{Strangers: 64, Idle: 64, Bytes: (lingering + 1) * requestCost})
	for range lingering {
		client := f.dial(t, "http/1.1")
		ask(t, client, agentsCall)
		_, err := fmt.Fprint(client, "GET /stall HTTP/1.1\r\nHost: a\r\n\r\n")
		testkit.Must(t, err)
	}
	f.await(t, "the requests to begin", func(l *Listener) bool { return len(l.known.waiting) == lingering })
	kept := f.dial(t, "http/1.1")
	for range 3 {
		testkit.Equal(t, "the status", ask(t, kept, agentsCall).StatusCode, http.StatusOK)
	}
}

func TestAConnectionPaysForItsOwnFaultyHeaders(t *testing.T) {
	f := serve(t, Limits{Strangers: 64, Idle: 64, Bytes: 1 << 20})
	// The first block lacks a path, and so gets no handler.
	sent := bytes.NewBuffer(multiplexedPost(t, "", "", 0))
	const getRoot = "\x82\x87\x84" // These are entries of HPACK's static table.
	testkit.Must(t, frames.NewFramer(sent, nil).WriteHeaders(frames.HeadersFrameParam{StreamID: 3, BlockFragment: []byte(getRoot), EndHeaders: true, EndStream: true}))
	client, began := f.dial(t, "h2"), time.Now()
	_, err := client.Write(sent.Bytes())
	testkit.Must(t, err)
	for replies := frames.NewFramer(nil, client); ; {
		frame, err := replies.ReadFrame()
		testkit.Must(t, err)
		if frame.Header().Type == frames.FrameHeaders {
			break
		}
	}
	if waited := time.Since(began); waited < faultyPause {
		t.Errorf("the next block was unpacked after %v", waited)
	}
}

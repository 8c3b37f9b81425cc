package conns

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"wp-agent-gateway/test/testkit"
)

// countedSocket counts the writes to the connections that it accepts.
type countedSocket struct {
	net.Listener
	writes atomic.Int64
}

type countedConn struct {
	net.Conn
	writes *atomic.Int64
}

func (s *countedSocket) Accept() (net.Conn, error) {
	c, err := s.Listener.Accept()
	return countedConn{c, &s.writes}, err
}

func (c countedConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(p)
}

func TestALongReplyArrivesWholeInFewWrites(t *testing.T) {
	text := bytes.Repeat([]byte("0123456"), 1<<20/7)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := Begin(r)
		defer request.End()
		size, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Length", r.URL.RawQuery)
		for piece := range slices.Chunk(text[:size], 32<<10) {
			size -= len(piece)
			request.Gather(size > 0)
			_, _ = w.Write(piece)
		}
	}))
	socket := &countedSocket{Listener: server.Listener}
	server.Listener, server.Config.ConnContext = Limit(socket, Limits{Strangers: 8, Idle: 8, Bytes: 1 << 20}), Context
	server.TLS = &tls.Config{DynamicRecordSizingDisabled: true}
	server.StartTLS()
	defer server.Close()

	for i, size := range []int{1, gatherSize, gatherSize + 1, 10, 3 * gatherSize, len(text), 10} {
		socket.writes.Store(0)
		response, err := server.Client().Get(server.URL + "?" + strconv.Itoa(size))
		testkit.Must(t, err)
		got, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || !bytes.Equal(got, text[:size]) {
			t.Fatalf("got %d of %d bytes: %v", len(got), size, err)
		}
		if writes := int(socket.writes.Load()); i > 1 && writes > size/gatherSize+3 {
			t.Errorf("%d bytes took %d writes", size, writes)
		}
	}
}

package pgtest

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"wp-agent-gateway/test/testkit"
)

// Link is the network between one client and its database, for a test to break.
type Link struct {
	// URL is the database's address by way of the link.
	URL string

	mu       sync.Mutex
	state    linkState
	upstream string
	wires    []*wire
}

type linkState int

const (
	working linkState = iota
	cut
	hung
)

// wire is one connection. Once it is silenced it carries nothing, not even a close, as when a host has vanished.
type wire struct {
	client, server net.Conn
	silenced       chan struct{}
	silence        func()
}

// NewLink relays to a database from URL until the test ends.
func NewLink(tb testing.TB, database string) *Link {
	tb.Helper()
	address, err := url.Parse(database)
	testkit.Must(tb, err)
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(tb, err)
	l := &Link{upstream: address.Host}
	address.Host = listener.Addr().String()
	l.URL = address.String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			l.connect(client)
		}
	}()
	tb.Cleanup(func() {
		_ = listener.Close()
		l.Cut()
	})
	return l
}

// Cut closes every connection, and new ones too, as a server does that has stopped.
func (l *Link) Cut() { l.set(cut) }

// Hang silences every connection for good, and new ones too.
func (l *Link) Hang() { l.set(hung) }

// Mend lets new connections work.
func (l *Link) Mend() { l.set(working) }

func (l *Link) set(state linkState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state = state
	for _, w := range l.wires {
		w.enter(state)
	}
}

func (l *Link) connect(client net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	server, err := net.Dial("tcp", l.upstream) //nolint:noctx // on loopback
	if err != nil {
		_ = client.Close()
		return
	}
	w := &wire{client: client, server: server, silenced: make(chan struct{})}
	w.silence = sync.OnceFunc(func() { close(w.silenced) })
	w.enter(l.state)
	l.wires = append(l.wires, w)
	go w.carry(client, server)
	go w.carry(server, client)
}

func (w *wire) enter(state linkState) {
	switch state {
	case cut:
		_, _ = w.client.Close(), w.server.Close()
	case hung:
		w.silence()
	case working:
	}
}

func (w *wire) carry(to io.Writer, from io.Reader) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		select {
		case <-w.silenced:
			return
		default:
		}
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			w.enter(cut)
			return
		}
	}
}

// Package conns bounds the memory that a listener's connections hold while no good token accounts for them.
//
// A stranger is a client that has shown no good token. A cap on connections would let
// one who holds that many lock every agent out. So a newcomer is always let in, and room is made by
// dropping a connection that has had time to show a good token and has not. Connections that have shown
// one are counted apart, out of a stranger's reach.
package conns

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// grace is how long a connection has to show a token before it can be dropped for another.
	grace = time.Second
	// heavyGrace is shorter, since a connection that has sent much has no round trip left to make.
	heavyGrace = grace / 2
	pause      = 25 * time.Millisecond
	// allowance is what a connection may send whatever the others hold: a TLS handshake and ordinary headers.
	allowance = 6 << 10
	// headerCopies is what parsing multiplies headers by at worst, when they are empty.
	headerCopies = 16
	// mostMultiplexed is the most that an HTTP/2 connection holds of frames that no handler has seen.
	mostMultiplexed = 2 << 20
)

// Limits bound a listener.
type Limits struct {
	// Strangers is the connections that have shown no good token, and Idle those of agents between their requests.
	Strangers, Idle int
	// Bytes bounds, for each of the two, what they have sent past their allowance, and again their requests that were not admitted.
	Bytes int64
}

// Listener is for a server that has [Context] as its ConnContext, and calls [Begin] for each request.
type Listener struct {
	net.Listener
	limits Limits

	mu               sync.Mutex
	strangers, known group
}

// group is the connections that make room for each other.
type group struct {
	// idle has those with no admitted request, and heavy those of them that are past their allowance. The oldest are first.
	idle, heavy list.List
	// waiting has those with a request that has not been admitted, and since when.
	waiting map[*conn]time.Time
	// unpacking has an element for each HTTP/2 header block that no request accounts for yet.
	unpacking chan struct{}
	// unparsed and requests add up the connections' fields of those names.
	unparsed, requests int64
}

// entry is a connection's place in a list.
type entry struct {
	conn  *conn
	since time.Time
}

// Limit wraps a TCP listener.
func Limit(socket net.Listener, limits Limits) *Listener {
	l := &Listener{Listener: socket, limits: limits}
	for _, g := range []*group{&l.strangers, &l.known} {
		g.waiting, g.unpacking = map[*conn]time.Time{}, make(chan struct{}, unpackers)
	}
	return l
}

// Accept waits, at most for the grace, until a stranger can be dropped for the newcomer.
func (l *Listener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: socket, listener: l, group: &l.strangers}
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.strangers.idle.Len() >= l.limits.Strangers {
		l.dropOrPause(&l.strangers.idle, grace)
	}
	c.markIdle()
	return c, nil
}

// dropOldest drops the first connection of a list, if it has had its grace.
func dropOldest(conns *list.List, grace time.Duration) bool {
	oldest := conns.Front().Value.(entry)
	if time.Since(oldest.since) < grace {
		return false
	}
	oldest.conn.drop()
	return true
}

// dropOrPause lets go of the mutex while it pauses.
func (l *Listener) dropOrPause(conns *list.List, grace time.Duration) {
	if !dropOldest(conns, grace) {
		l.mu.Unlock()
		time.Sleep(pause)
		l.mu.Lock()
	}
}

type connKey struct{}

// Context is for http.Server.ConnContext.
func Context(ctx context.Context, socket net.Conn) context.Context {
	if secured, ok := socket.(*tls.Conn); ok {
		socket = secured.NetConn()
		if c, ok := socket.(*conn); ok {
			c.expectRecords()
		}
	}
	return context.WithValue(ctx, connKey{}, socket)
}

// Handler counts each request against its connection, for a listener that admits none.
func Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := Begin(r)
		defer request.End()
		next.ServeHTTP(w, r)
	})
}

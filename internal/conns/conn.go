package conns

import (
	"container/list"
	"errors"
	"net"
	"time"
)

// conn counts what it reads while it has no admitted request. The listener's mutex guards its fields.
type conn struct {
	net.Conn
	listener *Listener
	// group is nil once the connection is closed.
	group       *group
	idle, heavy *list.Element
	multiplexed bool
	// onBegin, unless nil, is called when a request begins.
	onBegin func()
	// read is the bytes that no request accounts for, and unparsed what they may cost.
	read, unparsed int64
	// requests is the cost of those that have not been admitted.
	requests int64
	admitted int
	// places counts the requests that wait with their bodies unread.
	places int
}

// Read holds bytes back from the parser, which would multiply them, until there is room.
func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.idle != nil {
		c.read += int64(n)
	}
	for c.read > allowance && !c.countRead() {
		l.dropOrPause(&c.group.heavy, heavyGrace)
	}
	if c.group == nil {
		return 0, net.ErrClosed
	}
	return n, err
}

// countRead counts what has been read, if there is room or no other connection holds any.
func (c *conn) countRead() bool {
	g, cost := c.group, c.read*headerCopies
	if c.multiplexed {
		cost = min(cost, mostMultiplexed)
	}
	others := g.unparsed - c.unparsed
	if others > 0 && others+cost > c.listener.limits.Bytes {
		return false
	}
	c.unparsed, g.unparsed = cost, others+cost
	if c.heavy == nil {
		c.heavy = g.heavy.PushBack(entry{c, time.Now()})
	}
	return true
}

// forgetRead is for bytes that have become a request.
func (c *conn) forgetRead() {
	if c.heavy != nil {
		c.group.heavy.Remove(c.heavy)
	}
	c.group.unparsed -= c.unparsed
	c.heavy, c.read, c.unparsed = nil, 0, 0
}

// rest makes the connection one that can be dropped.
func (c *conn) rest() { c.idle = c.group.idle.PushBack(entry{c, time.Now()}) }

// wake undoes rest.
func (c *conn) wake() {
	if c.idle != nil {
		c.group.idle.Remove(c.idle)
	}
	c.idle = nil
	c.forgetRead()
}

func (c *conn) addRequests(cost int64) {
	c.requests += cost
	c.group.requests += cost
	if c.requests > 0 {
		c.group.waiting[c] = struct{}{}
	} else {
		delete(c.group.waiting, c)
	}
}

// moveTo takes the connection out of all its group's counts, and into another's unless that is nil.
func (c *conn) moveTo(g *group) {
	requests := c.requests
	c.wake()
	c.addRequests(-requests)
	if c.group = g; g != nil {
		c.addRequests(requests)
	}
}

// drop closes the socket in the background, since closing waits for the goroutine that reads it.
func (c *conn) drop() {
	c.moveTo(nil)
	go c.Conn.Close()
}

func (c *conn) Close() error {
	c.listener.mu.Lock()
	if c.group != nil {
		c.moveTo(nil)
	}
	c.listener.mu.Unlock()
	return c.Conn.Close()
}

// CloseWrite lets net/http deliver a reply to a client whose body it has not read.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return errors.ErrUnsupported
}

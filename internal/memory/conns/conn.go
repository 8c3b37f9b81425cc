package conns

import (
	"bufio"
	"container/list"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// conn counts what it reads while it has no admitted request. The listener's mutex guards its counts.
type conn struct {
	net.Conn
	listener *Listener
	// group is nil once the connection is closed.
	group       *group
	idle, heavy *list.Element
	multiplexed bool
	// records is nil without TLS.
	records *records
	// reading is set while the server waits in Read.
	reading bool
	// onBegin, unless nil, is called when a request begins.
	onBegin func()
	// read is the bytes that no request accounts for, and unparsed what they may cost.
	read, unparsed int64
	// requests is the cost of those that have not been admitted.
	requests int64
	admitted int
	// places counts the requests that wait with their bodies unread, as [Request.Place] allows.
	places int

	// gathered holds bytes of a long reply, and is nil between those.
	gathered  *bufio.Writer
	gathering atomic.Bool
}

// Read holds bytes back from the parser, which would multiply them, until there is room.
func (c *conn) Read(p []byte) (int, error) {
	l := c.listener
	l.mu.Lock()
	c.reading = true
	l.mu.Unlock()
	n, err := c.Conn.Read(p)
	l.mu.Lock()
	defer l.mu.Unlock()
	c.note(p[:n])
	for c.isHeavy() && !c.countRead() {
		if !c.mayBeOrdinary() || !c.dropUnfinished() {
			l.dropOrPause(&c.group.heavy, heavyGrace)
		}
	}
	c.reading = false
	if c.group == nil {
		return 0, net.ErrClosed
	}
	return n, err
}

// expectRecords must be called before the first Read of a connection with TLS. Calling it again does nothing.
func (c *conn) expectRecords() {
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	if c.records == nil {
		c.records = new(records)
	}
}

// note adds to c.read what the parser is about to get.
func (c *conn) note(bytes []byte) {
	n := len(bytes)
	if c.records != nil {
		n = c.records.ended(bytes)
	}
	if c.idle == nil {
		return
	}
	c.read += int64(n)
	// A body that is being discarded costs only the last of it, behind which the next headers may lie.
	if !c.multiplexed && c.requests > 0 {
		c.read = min(c.read, 2*maxRecord)
	}
}

// isHeavy allows HTTP/2 one record more, since its pacer keeps that from being multiplied and the first headers may lie in it.
func (c *conn) isHeavy() bool {
	return c.read > allowance+maxRecord || c.read > allowance && !c.multiplexed
}

// mayBeOrdinary reports whether ordinary headers, and a body that shares their TLS record, could be all that has been read.
func (c *conn) mayBeOrdinary() bool { return c.records != nil && c.read <= allowance+maxRecord }

// dropUnfinished drops the oldest other HTTP/1.1 connection whose parser has used up its allowance and wants more.
// It gives no grace, which would let a flood hold up every ordinary write.
func (c *conn) dropUnfinished() bool {
	for e := c.group.heavy.Front(); e != nil; e = e.Next() {
		if other := e.Value.(entry).conn; other != c && other.reading && !other.multiplexed && other.requests == 0 {
			other.drop()
			return true
		}
	}
	return false
}

// countRead counts what has been read, if there is room or no other connection holds any.
func (c *conn) countRead() bool {
	g, cost, room := c.group, c.read*headerCopies, c.listener.limits.Bytes
	// HTTP/2 connections always get their grace, so they leave a part to the others.
	if c.multiplexed {
		cost, room = min(cost, mostMultiplexed), room/4*3
	}
	others := g.unparsed - c.unparsed
	if others > 0 && others+cost > room {
		return false
	}
	c.unparsed, g.unparsed = cost, others+cost
	if c.heavy == nil {
		c.heavy = g.heavy.PushBack(entry{c, time.Now()})
	}
	return true
}

// forgetRead stops counting the bytes that have become a request.
func (c *conn) forgetRead() {
	if c.heavy != nil {
		c.group.heavy.Remove(c.heavy)
	}
	c.group.unparsed -= c.unparsed
	c.heavy, c.read, c.unparsed = nil, 0, 0
}

// markIdle makes the connection one that can be dropped.
func (c *conn) markIdle() { c.idle = c.group.idle.PushBack(entry{c, time.Now()}) }

// markBusy undoes markIdle.
func (c *conn) markBusy() {
	if c.idle != nil {
		c.group.idle.Remove(c.idle)
	}
	c.idle = nil
	c.forgetRead()
}

func (c *conn) addRequests(cost int64) {
	c.requests += cost
	c.group.requests += cost
	if _, waits := c.group.waiting[c]; c.requests == 0 {
		delete(c.group.waiting, c)
	} else if !waits {
		c.group.waiting[c] = time.Now()
	}
}

// moveTo takes the connection out of all its group's counts, and into another's unless that is nil.
func (c *conn) moveTo(g *group) {
	requests := c.requests
	c.markBusy()
	c.addRequests(-requests)
	c.group = g
	if g != nil {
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

package conns

import (
	"net/http"
	"strings"
	"time"
)

const (
	// requestCost is a handler's stack and buffers.
	requestCost = 24 << 10
	// fieldCost is what one header or query pair costs besides its text.
	fieldCost = 128
)

// Request is one request's part of its connection. Behind another listener than a [Listener], it counts nothing.
type Request struct {
	// Cost is the memory that the request holds before its body is read.
	Cost     int64
	conn     *conn
	admitted bool
	// mayGather is set under TLS, but not for HTTP/2, whose other streams would be held back too.
	mayGather bool
	// mayHide is set if the request came with so much that many more headers may lie behind it, decrypted and uncounted.
	mayHide bool
}

// IsLast reports whether the reply must close the connection.
func (r *Request) IsLast() bool { return r.mayHide && !r.admitted }

// Begin counts a request against its connection until it is admitted or ends. Its memory has been
// spent already, so if there is too much of it, connections are dropped without grace.
func Begin(r *http.Request) Request {
	request := Request{Cost: costOf(r)}
	c, _ := r.Context().Value(connKey{}).(*conn)
	request.conn = c
	if c == nil {
		return request
	}
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	if c.onBegin != nil {
		c.onBegin()
	}
	g := c.group
	if g == nil {
		return request
	}
	request.mayGather = !c.multiplexed && c.records != nil
	// What HTTP/2 or TLS has read may hold the start of the next request, and so stays counted unless there will be none.
	request.mayHide = !c.multiplexed && c.records != nil && c.isHeavy()
	if request.mayHide || !c.multiplexed && c.records == nil {
		c.forgetRead()
	}
	c.addRequests(request.Cost)
	for g.requests > c.listener.limits.Bytes {
		g.costliest().drop()
	}
	return request
}

// costliest weighs bytes and time together, since a request with a good token is admitted at once, and may well be the largest.
func (g *group) costliest() (costliest *conn) {
	now, most := time.Now(), 0.0
	for c, since := range g.waiting {
		if cost := float64(c.requests) * now.Sub(since).Seconds(); cost >= most {
			costliest, most = c, cost
		}
	}
	return costliest
}

func costOf(r *http.Request) int64 {
	cost := requestCost + len(r.Host) + 3*len(r.RequestURI) + fieldCost*strings.Count(r.URL.RawQuery, "&")
	for name, values := range r.Header {
		for _, value := range values {
			cost += fieldCost + len(name) + len(value)
		}
	}
	return int64(cost)
}

// change runs under the listener's mutex, unless the connection is not counted.
func (r *Request) change(change func(c *conn)) {
	if c := r.conn; c != nil {
		c.listener.mu.Lock()
		defer c.listener.mu.Unlock()
		if c.group != nil {
			change(c)
		}
	}
}

// Admit is for a request that has a good token, and whose memory is counted elsewhere from here on.
func (r *Request) Admit() {
	r.change(func(c *conn) {
		r.admitted = true
		c.admitted++
		c.addRequests(-r.Cost)
		c.moveTo(&c.listener.known)
	})
}

// End is called once the request has been answered.
func (r *Request) End() {
	r.change(func(c *conn) {
		if !r.admitted {
			c.addRequests(-r.Cost)
			return
		}
		c.admitted--
		if c.admitted > 0 {
			return
		}
		c.markIdle()
		for idle := &c.group.idle; idle.Len() > c.listener.limits.Idle; {
			if !dropOldest(idle, grace) {
				break
			}
		}
	})
}

// Place lets an HTTP/2 request wait with its body unread. It returns nil if that could fill the
// connection's buffer, and so hold up the very request that it waits for.
func (r *Request) Place() (leave func()) {
	r.change(func(c *conn) {
		if c.places < maxPlaces {
			c.places++
			leave = func() { r.change(func(c *conn) { c.places-- }) }
		}
	})
	return leave
}

// Drop closes the request's connection.
func (r *Request) Drop() { r.change((*conn).drop) }

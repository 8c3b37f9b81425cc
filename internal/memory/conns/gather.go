package conns

import (
	"bufio"
	"sync"
)

// gatherSize is how much of a long reply goes to the kernel at once. TLS alone makes a system call for each 16 KB.
const gatherSize = 64 << 10

var gatherers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, gatherSize) }}

func (c *conn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.gathered != nil {
		return c.gathered.Write(p)
	}
	return c.Conn.Write(p)
}

// Gather has a reply of that size written in few system calls. Its end is held back until [Request.Release].
func (r *Request) Gather(bytes int) {
	if bytes <= gatherSize {
		return
	}
	// HTTP/2 would hold back its other streams too.
	r.change(func(c *conn) { r.gathers = c.records != nil && !c.multiplexed })
	if c := r.conn; r.gathers {
		c.writing.Lock()
		defer c.writing.Unlock()
		c.gathered = gatherers.Get().(*bufio.Writer)
		c.gathered.Reset(c.Conn)
	}
}

// Release writes what has been held back, if anything has.
func (r *Request) Release() {
	if !r.gathers {
		return
	}
	c := r.conn
	c.writing.Lock()
	defer c.writing.Unlock()
	// The server takes those bytes for sent, and would go on after the gap.
	if c.gathered.Flush() != nil {
		r.Drop()
	}
	c.gathered.Reset(nil)
	gatherers.Put(c.gathered)
	c.gathered, r.gathers = nil, false
}

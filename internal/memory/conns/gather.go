package conns

import (
	"bufio"
	"sync"
)

// gatherSize is how much of a long reply goes to the kernel at once. TLS alone makes a system call for each 16 KB.
const gatherSize = 64 << 10

var gatherers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, gatherSize) }}

// Gather lets the connection hold back what is written, while more of the reply is to come.
// What it holds goes out with the first write after that, so unset more before the reply's last bytes.
func (r *Request) Gather(more bool) {
	if r.mayGather {
		r.conn.gathering.Store(more)
	}
}

// Write gathers only under TLS, which makes one call at a time.
func (c *conn) Write(p []byte) (int, error) {
	gathering := c.gathering.Load()
	if c.gathered == nil {
		if !gathering {
			return c.Conn.Write(p)
		}
		c.gathered = gatherers.Get().(*bufio.Writer)
		c.gathered.Reset(c.Conn)
	}
	n, err := c.gathered.Write(p)
	if !gathering {
		err = c.gathered.Flush() // It repeats an earlier error.
		c.gathered.Reset(nil)
		gatherers.Put(c.gathered)
		c.gathered = nil
	}
	return n, err
}

package conns

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

// These are of RFC 9113.
const (
	prefaceSize       = 24
	frameHeaderSize   = 9
	headersFrame      = 0x1
	continuationFrame = 0x9
	endHeaders        = 0x4
)

const (
	// unpackers is how many header blocks a group's connections may have unpacked and not yet counted.
	unpackers = 16
	// handlerStart is how long a block's handler is waited for. A faulty request or a trailer has none.
	handlerStart = 20 * time.Millisecond
	// faultyPause follows a block without a handler, so that such blocks cannot keep every place taken.
	faultyPause = time.Second
)

var errHeaderBlock = errors.New("a header block is too large")

// pacer hands an HTTP/2 server one whole header block at a time, and the next once [Begin] has counted
// that request. A hundred bytes can unpack to the largest headers allowed, and net/http would unpack
// every connection's hundred streams before it had started one handler.
type pacer struct {
	net.Conn
	state    tls.ConnectionState
	counted  *conn
	maxBlock int
	closed   chan struct{}
	closing  sync.Once

	// pending has been read and not yet handed on. After it, so many bytes are passed as they come.
	pending []byte
	passed  int
	header  [frameHeaderSize]byte
	// unpacked is closed once the last header block has been counted.
	unpacked chan struct{}
	// begun is closed once the last header block's handler has started.
	begun chan struct{}
}

func newPacer(secured *tls.Conn, maxBlock int) *pacer {
	c := secured.NetConn().(*conn)
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.multiplexed = true
	return &pacer{Conn: secured, state: secured.ConnectionState(), counted: c, maxBlock: maxBlock, closed: make(chan struct{}), passed: prefaceSize}
}

func (p *pacer) Read(into []byte) (int, error) {
	if len(p.pending) == 0 && p.passed == 0 {
		if err := p.readFrame(); err != nil {
			return 0, err
		}
	}
	if len(p.pending) > 0 {
		n := copy(into, p.pending)
		p.pending = p.pending[n:]
		if len(p.pending) == 0 {
			p.pending = nil
		}
		return n, nil
	}
	n, err := p.Conn.Read(into[:min(len(into), p.passed)])
	p.passed -= n
	return n, err
}

// readFrame is called once the server has dealt with the last frame.
func (p *pacer) readFrame() error {
	if p.unpacked != nil {
		<-p.unpacked
	}
	kind, flags, length, err := p.readFrameHeader()
	if err != nil {
		return err
	}
	if kind != headersFrame {
		p.pending, p.passed = p.header[:], length
		return nil
	}
	var block []byte
	for {
		if length > maxFrame || len(block) > p.maxBlock {
			return errHeaderBlock
		}
		block = slices.Grow(append(block, p.header[:]...), length)
		if _, err := io.ReadFull(p.Conn, block[len(block):len(block)+length]); err != nil {
			return err
		}
		block = block[:len(block)+length]
		if flags&endHeaders != 0 || kind != headersFrame && kind != continuationFrame {
			p.pending = block
			return p.awaitUnpacking()
		}
		if kind, flags, length, err = p.readFrameHeader(); err != nil {
			return err
		}
	}
}

func (p *pacer) readFrameHeader() (kind, flags byte, length int, err error) {
	h := p.header[:]
	_, err = io.ReadFull(p.Conn, h)
	return h[3], h[4], int(h[0])<<16 | int(h[1])<<8 | int(h[2]), err
}

// awaitUnpacking takes one of the group's places, until the block's handler starts or should have.
func (p *pacer) awaitUnpacking() error {
	if p.begun != nil {
		select {
		case <-p.begun:
		case <-time.After(faultyPause):
		}
	}
	c := p.counted
	c.listener.mu.Lock()
	group := c.group
	c.listener.mu.Unlock()
	if group == nil {
		return net.ErrClosed
	}
	group.unpacking <- struct{}{}
	unpacked, begun := make(chan struct{}), make(chan struct{})
	leave := sync.OnceFunc(func() {
		<-group.unpacking
		close(unpacked)
	})
	late := time.AfterFunc(handlerStart, leave)
	p.unpacked, p.begun = unpacked, begun
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.onBegin = sync.OnceFunc(func() {
		late.Stop()
		leave()
		close(begun)
	})
	return nil
}

func (p *pacer) Close() error {
	defer p.closing.Do(func() { close(p.closed) })
	return p.Conn.Close()
}

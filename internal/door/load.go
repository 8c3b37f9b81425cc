package door

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"wp-agent-gateway/internal/pipeline"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/memory/conns"
	"wp-agent-gateway/internal/memory/inflight"
)

// This file counts each request's memory: against its connection until it has shown a good token,
// and from then on against its agent's share of limits.in_flight.

// callCost is what the steps hold for any call, besides its body and the site's replies.
const callCost = 64 << 10

// longAgo is a deadline that has passed.
var longAgo = time.Unix(1, 0)

// load is the memory of one request to the public listener.
type load struct {
	claim  inflight.Claim
	conn   conns.Request
	writer *http.ResponseController
	// body is nil for a request without one.
	body        io.ReadCloser
	multiplexed bool
	// buffer is what HTTP/2 may hold of the body before it is read.
	buffer int64
	// readBy is when limits.read_timeout ends.
	readBy time.Time
	opened bool
}

// newLoad also returns the request to serve, whose body and context are counted.
func newLoad(w http.ResponseWriter, r *http.Request, limits config.Limits, copies int64) (*load, *http.Request) {
	l := &load{conn: conns.Begin(r), writer: http.NewResponseController(w), multiplexed: r.ProtoMajor > 1}
	l.claim.Copies, l.claim.Patience = copies, pipeline.Patience(limits)
	r = r.WithContext(l.claim.In(r.Context()))
	if r.Body == nil || r.ContentLength == 0 {
		return l, r
	}
	l.body, r.Body = r.Body, loadBody{l}
	l.claim.BodyUnread, l.readBy = l.waitWithBody, time.Now().Add(limits.ReadTimeout)
	if l.multiplexed {
		l.buffer = conns.StreamBuffer
		if r.ContentLength > 0 {
			l.buffer = min(l.buffer, r.ContentLength)
		}
	}
	return l, r
}

// waitWithBody is for a wait for room with the body unread, which does not count against the client's time to send it.
func (l *load) waitWithBody() (done func()) {
	leave := func() {}
	if l.multiplexed {
		if leave = l.conn.Place(); leave == nil {
			return nil
		}
	}
	left := time.Until(l.readBy)
	_ = l.writer.SetReadDeadline(time.Time{}) // A handler that is not served by net/http has no deadline to set.
	return func() {
		leave()
		l.readBy = time.Now().Add(left)
		_ = l.writer.SetReadDeadline(l.readBy)
	}
}

// open moves the count to the agent whose token the request has shown.
func (l *load) open(pool *inflight.Pool, agent string) error {
	l.opened = true
	if err := l.claim.Open(pool, agent, l.conn.Cost+l.buffer+callCost); err != nil {
		return err
	}
	l.conn.Admit()
	return nil
}

func (l *load) end() {
	l.claim.Close()
	l.conn.End()
}

// loadBody lets a client that sends slowly be cut off, if it has the turn and another agent waits for that.
type loadBody struct{ *load }

func (b loadBody) Close() error { return b.body.Close() }

func (b loadBody) Read(p []byte) (int, error) {
	if b.claim.HasTurn() {
		defer b.claim.OnClient(func() { _ = b.writer.SetReadDeadline(longAgo) })()
	}
	n, err := b.body.Read(p)
	if err != nil {
		b.claim.BodyUnread = nil
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = cmp.Or(b.claim.Err(), err)
	}
	return n, err
}

// keepOnly gives back all but so many bytes, and what any request holds.
func (l *load) keepOnly(bytes int) {
	l.claim.Keep(min(l.claim.Held(), l.conn.Cost+callCost+int64(bytes)))
}

// sending counts a reply until done is called, and lets a client that reads slowly be cut off like one that sends slowly.
func (l *load) sending(bytes int) (done func()) {
	if l.multiplexed && l.body != nil {
		_ = l.body.Close() // HTTP/2 would go on buffering what the client sends.
	}
	if int64(bytes) > callCost {
		l.claim.Cover(int64(bytes))
	}
	if !l.claim.HasTurn() {
		return l.flush
	}
	sent := make(chan struct{})
	stop := l.claim.OnClient(func() {
		_ = l.writer.SetWriteDeadline(longAgo)
		go l.dropUnless(sent)
	})
	return func() {
		l.flush()
		stop()
		close(sent)
	}
}

// flush keeps a request counted while its client does not read. HTTP/2 would wait with the end of each reply after the handler has returned.
func (l *load) flush() {
	if l.multiplexed {
		_ = l.writer.Flush()
	}
}

// dropUnless is for HTTP/2, where a stream's deadline cannot end a write to a client that has stopped reading its socket.
func (l *load) dropUnless(sent <-chan struct{}) {
	select {
	case <-sent:
	case <-time.After(time.Second):
		l.conn.Drop()
	}
}

// discardBody follows a refusal for want of room. Many HTTP/1.1 clients read no reply before they have sent all
// their body, and would see only a broken connection.
func (l *load) discardBody(limits config.Limits) {
	if l.multiplexed || l.body == nil || l.claim.Err() == nil || l.writer.Flush() != nil {
		return
	}
	l.keepOnly(0)
	_ = l.writer.SetReadDeadline(time.Now().Add(limits.HeaderTimeout))
	_, _ = io.CopyN(io.Discard, l.body, limits.Body)
}

package conns

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
)

const (
	maxStreams = 100
	// StreamBuffer is what an HTTP/2 client may send of one body before it is read.
	StreamBuffer = 512 << 10
	// maxPlaces leaves one stream's buffer of a connection's to the bodies that are being read.
	maxPlaces        = 6
	connectionBuffer = (maxPlaces + 1) * StreamBuffer
	maxFrame         = 16 << 10
)

// ServeHTTP2 has a TLS server's HTTP/2 connections read through a [pacer]. net/http shows nobody what
// it has decrypted, so they are handed to a second server with the same settings, as if they were unencrypted.
func ServeHTTP2(server *http.Server) {
	inner := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.TLS = &r.Context().Value(pacerKey{}).(*pacer).state
			server.Handler.ServeHTTP(w, r)
		}),
		ConnContext: func(ctx context.Context, socket net.Conn) context.Context {
			return context.WithValue(Context(ctx, socket.(*pacer).Conn), pacerKey{}, socket)
		},
		Protocols:      new(http.Protocols),
		MaxHeaderBytes: server.MaxHeaderBytes, ReadHeaderTimeout: server.ReadHeaderTimeout, ReadTimeout: server.ReadTimeout,
		WriteTimeout: server.WriteTimeout, IdleTimeout: server.IdleTimeout,
		DisableGeneralOptionsHandler: server.DisableGeneralOptionsHandler, ErrorLog: server.ErrorLog,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxStreams, MaxReadFrameSize: maxFrame,
			MaxReceiveBufferPerStream: StreamBuffer, MaxReceiveBufferPerConnection: connectionBuffer,
			// A stream's deadline cannot end a write to a client that has stopped reading its socket.
			WriteByteTimeout: server.IdleTimeout,
		},
	}
	inner.Protocols.SetUnencryptedHTTP2(true)
	// The first server waits for the connections, and closes them if it must.
	server.RegisterOnShutdown(func() { _ = inner.Shutdown(context.Background()) })
	server.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, secured *tls.Conn, _ http.Handler) {
		p := newPacer(secured, server.MaxHeaderBytes)
		only := &handover{conn: p}
		_ = inner.Serve(only) // It returns once it has taken the connection.
		if only.taken {
			<-p.closed
		}
	}}
}

type pacerKey struct{}

// handover is a listener with one connection.
type handover struct {
	conn  net.Conn
	taken bool
}

func (h *handover) Accept() (net.Conn, error) {
	if h.taken {
		return nil, net.ErrClosed
	}
	h.taken = true
	return h.conn, nil
}

func (h *handover) Close() error   { return nil }
func (h *handover) Addr() net.Addr { return h.conn.LocalAddr() }

package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	frames "golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"golang.org/x/sync/errgroup"
)

// stall is a kind of connection that sends something, and then neither sends nor reads.
type stall struct {
	connections int
	// protocol is "" for a connection without TLS.
	protocol string
	admin    bool
	sent     []byte
}

func (b *bench) measureStrangers(ctx context.Context) error {
	many := stall{connections: 800, protocol: http1, sent: emptyHeaders(35_000)}
	few := stall{connections: 1500, protocol: http1, sent: emptyHeaders(550)}
	atAdmin := stall{connections: 800, admin: true, sent: emptyHeaders(35_000)}
	streams := stall{connections: 400, protocol: http2, sent: unreadStreams(100, 0, 0)}
	handshake := stall{connections: 1500, sent: append([]byte("\x16\x03\x01\x40\x00\x01\x00\xff\xff"), make([]byte, 16_000)...)}
	return b.boundMemory(ctx, 256, []memoryTrial{
		{"800 connections that stall after 35,000 empty headers", stalling(many)},
		{"800 of them at the admin listener", stalling(atAdmin)},
		{"5,000 that send nothing", stalling(stall{connections: 5000})},
		{"1,500 that stall in the TLS handshake", stalling(handshake)},
		{"1,500 that stall in a body", stalling(stall{connections: 1500, protocol: http1, sent: []byte("POST /mcp HTTP/1.1\r\nHost: a\r\nContent-Length: 100000\r\n\r\n{")})},
		{"400 of HTTP/2, with 100 streams each whose replies are never read", stalling(streams)},
		{"400 of HTTP/2, whose streams unpack to 240 KB of cookies each", stalling(stall{connections: 400, protocol: http2, sent: unreadStreams(100, 60, 0)})},
		{"400 of HTTP/2, with 1 MiB of bodies each", stalling(stall{connections: 400, protocol: http2, sent: unreadStreams(16, 0, 4)})},
		{"Five of those kinds together", stalling(few, many, atAdmin, streams, handshake)},
	})
}

func emptyHeaders(count int) []byte {
	text := []byte("GET / HTTP/1.1\r\nHost: a\r\n")
	for i := range count {
		text = fmt.Appendf(text, "%x:\r\n", i)
	}
	return text
}

// unreadStreams is an HTTP/2 client that grants no room for replies. Each stream repeats
// one cookie, which costs it a byte a time, and sends so many frames of body.
func unreadStreams(streams, cookies, bodyFrames int) []byte {
	var sent, block bytes.Buffer
	sent.WriteString(frames.ClientPreface)
	framer, fields := frames.NewFramer(&sent, nil), hpack.NewEncoder(&block)
	_ = framer.WriteSettings(frames.Setting{ID: frames.SettingInitialWindowSize}) // A buffer takes every write.
	for i := range uint32(streams) {                                              //nolint:gosec // It is a small constant.
		block.Reset()
		for _, field := range [][2]string{{":method", "POST"}, {":scheme", "https"}, {":authority", "a"}, {":path", "/mcp"}} {
			_ = fields.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]})
		}
		for range cookies {
			_ = fields.WriteField(hpack.HeaderField{Name: "cookie", Value: strings.Repeat("a", 3800)})
		}
		_ = framer.WriteHeaders(frames.HeadersFrameParam{StreamID: 2*i + 1, BlockFragment: block.Bytes(), EndHeaders: true})
		for range bodyFrames {
			_ = framer.WriteData(2*i+1, false, filler[:16<<10])
		}
	}
	return sent.Bytes()
}

// stalling opens the connections from the good agent's own address. That agent calls throughout, and once more at the end.
func stalling(stalls ...stall) func(*trial, context.Context) (string, error) {
	return func(t *trial, ctx context.Context) (string, error) {
		ctx, hangUp := context.WithCancel(ctx)
		var senders sync.WaitGroup
		defer senders.Wait()
		defer hangUp()
		var dialers errgroup.Group
		for _, s := range stalls {
			dialers.Go(func() error { return t.openAll(ctx, s, &senders) })
		}
		opened := make(chan error, 1)
		go func() {
			err := dialers.Wait()
			time.Sleep(2 * time.Second) // The gateway reads what has been sent.
			opened <- err
		}()
		var slowest time.Duration
		for calls, last := 1, false; ; calls++ {
			select {
			case err := <-opened:
				if last = true; err != nil {
					return "", err
				}
			case <-time.After(250 * time.Millisecond):
			}
			began := time.Now()
			if err := t.goodCall(ctx); err != nil {
				hangUp()
				return "", errors.Join(err, dialers.Wait())
			}
			if slowest = max(slowest, time.Since(began)); last {
				return fmt.Sprintf("a good agent's %d calls pass, the slowest in %.1f s", calls, slowest.Seconds()), nil
			}
		}
	}
}

func (t *trial) openAll(ctx context.Context, s stall, senders *sync.WaitGroup) error {
	address := strings.TrimPrefix(t.gateway.url, "https://")
	if s.admin {
		address = t.gateway.admin
	}
	var dialers errgroup.Group
	dialers.SetLimit(32)
	for range s.connections {
		dialers.Go(func() error {
			socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err != nil {
				return err
			}
			context.AfterFunc(ctx, func() { socket.Close() })
			conn := socket
			if s.protocol != "" {
				secured := tls.Client(socket, t.tlsConfig(s.protocol))
				_ = secured.HandshakeContext(ctx) // The gateway may drop a stranger at any point.
				conn = secured
			}
			senders.Go(func() { _, _ = conn.Write(s.sent) })
			return nil
		})
	}
	return dialers.Wait()
}

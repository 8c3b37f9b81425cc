package main

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/memory/collector"
	"wp-agent-gateway/proxy"
)

type role func(ctx context.Context, args []string) error

// roles are the servers that this program runs as, in processes of their own.
var roles = map[string]role{
	"replay":  replay,
	"bare":    profiled(serveBare),
	"gateway": profiled(serveGateway),
}

// serveBare is the yardstick: a reverse proxy that checks nothing, with the gateway's TLS and collector settings.
func serveBare(ctx context.Context, args []string) error {
	collector.Tune()
	address, upstream, certFile, keyFile := args[0], args[1], args[2], args[3]
	cert, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return err
	}
	origin := &url.URL{Scheme: "http", Host: upstream}
	server := &http.Server{ //nolint:gosec // timeouts are among the things that it does not pay for
		Addr:      address,
		TLSConfig: certs.ServerConfig(func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &cert, nil }),
		Handler: &httputil.ReverseProxy{
			Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(origin) },
			Transport:  &http.Transport{MaxIdleConnsPerHost: 2 * connections, DisableCompression: true},
			BufferPool: &buffers{sync.Pool{New: func() any { return new(buffer) }}},
		},
	}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.ListenAndServeTLS("", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// serveGateway stands in for the built gateway, which has no profiler.
func serveGateway(ctx context.Context, args []string) error {
	collector.Tune()
	cfg, err := config.Load(args[0])
	if err != nil {
		return err
	}
	gateway, err := proxy.New(ctx, cfg, proxy.Options{})
	if err != nil {
		return err
	}
	return errors.Join(gateway.Serve(ctx, nil), gateway.Close())
}

type (
	buffer  [32 << 10]byte
	buffers struct{ pool sync.Pool }
)

func (b *buffers) Get() []byte  { return b.pool.Get().(*buffer)[:] }
func (b *buffers) Put(p []byte) { b.pool.Put((*buffer)(p)) }

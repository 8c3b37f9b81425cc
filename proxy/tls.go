package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/certs/acme"
	"wp-agent-gateway/internal/memory/conns"
)

// startTLS returns the configuration for the public socket, which is nil for
// plain HTTP, and a function that ends the work of keeping it current.
func (g *Gateway) startTLS(ctx context.Context, cfg *config.Config, public net.Addr) (tlsConfig *tls.Config, stop func(), err error) {
	switch {
	case cfg.TLS.ACME != nil:
		return g.startACME(ctx, cfg, public)
	case cfg.TLS.SelfSigned:
		tlsConfig, err = certs.SelfSigned(cfg.State.Dir, ownHosts(cfg))
	case !cfg.TLS.Disabled:
		tlsConfig, err = certs.FromFiles(cfg.TLS.CertFile, cfg.TLS.KeyFile, g.options.Logger)
	}
	return tlsConfig, func() {}, err
}

func ownHosts(cfg *config.Config) (hosts []string) {
	if public, err := url.Parse(cfg.PublicURL); err == nil && public.Hostname() != "" {
		hosts = append(hosts, public.Hostname())
	}
	if host, _, err := net.SplitHostPort(cfg.Listen); err == nil && host != "" && !net.ParseIP(host).IsUnspecified() {
		hosts = append(hosts, host)
	}
	return hosts
}

func (g *Gateway) startACME(ctx context.Context, cfg *config.Config, public net.Addr) (*tls.Config, func(), error) {
	start := func(challenges net.Addr) (*acme.Manager, error) {
		manager, err := acme.Start(ctx, acme.Options{Settings: *cfg.TLS.ACME, State: g.state, Log: g.options.Logger, Challenges: challenges.(*net.TCPAddr)})
		g.acme.Store(manager)
		return manager, err
	}
	if cfg.TLS.ACME.HTTPListen == "" {
		manager, err := start(public)
		if err != nil {
			return nil, nil, err
		}
		return manager.TLSConfig(), manager.Stop, nil
	}

	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.TLS.ACME.HTTPListen)
	if err != nil {
		return nil, nil, fmt.Errorf("tls.acme.http_listen: %w", err)
	}
	manager, err := start(socket.Addr())
	if err != nil {
		return nil, nil, errors.Join(err, socket.Close())
	}
	server := g.server(cfg.Limits, conns.Handler(manager))
	server.SetKeepAlivesEnabled(false)
	g.background.Go(func() {
		if err := server.Serve(conns.Limit(socket, sideConnections)); !errors.Is(err, http.ErrServerClosed) {
			g.options.Logger.Error("HTTP challenges are no longer answered", "cause", err)
		}
	})
	g.options.Logger.Info("answering HTTP challenges", "address", socket.Addr().String())
	return manager.TLSConfig(), func() {
		manager.Stop()
		_ = server.Close()
	}, nil
}

// certificateErr says why a gateway that gets its certificate from a CA has none to serve.
func (g *Gateway) certificateErr() error {
	if manager := g.acme.Load(); manager != nil {
		return manager.Err()
	}
	return nil
}

package proxy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/memory/conns"
)

// These keep what strangers can make the gateway hold, on all its listeners together, well under 256 MiB.
var (
	publicConnections = conns.Limits{Strangers: 512, Idle: 768, Bytes: 16 << 20}
	sideConnections   = conns.Limits{Strangers: 64, Bytes: 4 << 20}
)

// Addresses are where a gateway listens.
type Addresses struct {
	Public, Admin net.Addr
}

// Serve opens the public and the admin listener, tells listening (unless nil) their
// addresses, and serves until ctx ends. It then goes unready, accepts calls for
// limits.drain_delay more, and lets those under way finish.
func (g *Gateway) Serve(ctx context.Context, listening func(Addresses)) error {
	current := g.pipeline.Setup()
	cfg := current.Config
	var sockets net.ListenConfig
	publicSocket, err := sockets.Listen(ctx, "tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("listen: %w", err)
	}
	defer publicSocket.Close()
	g.port.Store(int64(publicSocket.Addr().(*net.TCPAddr).Port))
	tlsConfig, stopTLS, err := g.startTLS(ctx, cfg, publicSocket.Addr())
	if err != nil {
		return err
	}
	defer stopTLS()
	g.metrics.CertificateExpiry(func() time.Time { return certs.Expiry(tlsConfig) })
	adminSocket, err := sockets.Listen(ctx, "tcp", cfg.Admin.Listen)
	if err != nil {
		return fmt.Errorf("admin.listen: %w", err)
	}

	public, admin := g.server(cfg.Limits, g), g.server(cfg.Limits, conns.Handler(g.Admin()))
	public.TLSConfig = tlsConfig
	conns.ServeHTTP2(public)
	stopped := make(chan error, 2)
	go func() { stopped <- admin.Serve(conns.Limit(adminSocket, sideConnections)) }()
	go func() {
		if tlsConfig == nil {
			stopped <- public.Serve(conns.Limit(publicSocket, publicConnections))
		} else {
			stopped <- public.ServeTLS(conns.Limit(publicSocket, publicConnections), "", "")
		}
	}()
	describing, stopDescribing := context.WithCancel(ctx)
	defer stopDescribing()
	current.Accounts.Describe(describing, g.background.Go)
	g.pipeline.Prefetch()
	if listening != nil {
		listening(Addresses{Public: publicSocket.Addr(), Admin: adminSocket.Addr()})
	}

	select {
	case <-ctx.Done():
	case err = <-stopped:
	}
	g.draining.Store(true)
	limits := g.config().Limits
	if err == nil {
		time.Sleep(limits.DrainDelay)
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.SiteTimeout+5*time.Second)
	defer cancel()
	if public.Shutdown(drain) != nil {
		err = errors.Join(err, errors.New("some calls did not finish in time"), public.Close())
	}
	return errors.Join(err, admin.Close())
}

func (g *Gateway) server(limits config.Limits, handler http.Handler) *http.Server {
	return &http.Server{
		Handler:     handler,
		ConnContext: conns.Context,
		// Past limits.headers the door refuses by name. Only far past it does net/http cut in.
		MaxHeaderBytes:    int(4 * limits.Headers),
		ReadHeaderTimeout: limits.HeaderTimeout,
		ReadTimeout:       limits.ReadTimeout,
		// The door sets its own, when it has a reply to send.
		WriteTimeout:                 limits.ReadTimeout + 4*limits.SiteTimeout + limits.WriteTimeout,
		IdleTimeout:                  limits.IdleTimeout,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(g.options.Logger.Handler(), slog.LevelDebug),
	}
}

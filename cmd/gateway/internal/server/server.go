// Package server runs a gateway as a process: it obeys signals, and reloads a configuration that has changed.
package server

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/memory/collector"
	"wp-agent-gateway/proxy"
)

// Run serves the configuration at path until a signal stops it.
func Run(ctx context.Context, path, version string, log *slog.Logger) error {
	// A log's reader that goes away must not take buffered audit records with it.
	signal.Ignore(syscall.SIGPIPE)
	slog.SetDefault(log) // Some code is handed no logger.
	ctx, stop := untilSignalled(ctx, log)
	defer stop()
	collector.Tune()
	changes, served := watchConfig(path), digestOf(path)
	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	logWarnings(log, cfg)
	gateway, err := proxy.New(ctx, cfg, proxy.Options{Logger: log, Version: version})
	if err != nil {
		return err
	}

	notice := postNotice(cfg.State.Dir, path, served)
	defer notice.remove()
	var reloading sync.WaitGroup
	reloading.Go(func() {
		for changes.wait(ctx) {
			digest := digestOf(path)
			notice.update(digest, reload(ctx, gateway, path, log))
		}
	})
	err = gateway.Serve(ctx, func(at proxy.Addresses) {
		attrs := []any{"public", scheme(cfg) + at.Public.String(), "admin", "http://" + at.Admin.String(), "version", version}
		if cfg.TLS.SelfSigned {
			attrs = append(attrs, "cacert", certs.SelfSignedPath(cfg.State.Dir))
		}
		log.Info("listening", attrs...)
	})
	stop()
	reloading.Wait()
	if err := errors.Join(err, gateway.Close()); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

// untilSignalled ends a context at the first SIGTERM or SIGINT, and the process at the second.
func untilSignalled(ctx context.Context, log *slog.Logger) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	go func() {
		<-signals
		log.Info("draining; a second signal ends the process at once")
		stop()
		<-signals
		log.Error("ended at once; calls under way may lack their last audit record")
		os.Exit(1)
	}()
	return ctx, stop
}

func reload(ctx context.Context, gateway *proxy.Gateway, path string, log *slog.Logger) error {
	if err := gateway.Reload(ctx); err != nil {
		log.Error("the configuration was not reloaded", "cause", err)
		return err
	}
	if cfg, err := config.LoadWithoutCredentials(path); err == nil {
		logWarnings(log, cfg)
	}
	log.Info("reloaded", "config", path)
	return nil
}

func logWarnings(log *slog.Logger, cfg *config.Config) {
	for _, warning := range cfg.Warnings {
		log.Warn(warning.String())
	}
}

func scheme(cfg *config.Config) string {
	if cfg.TLS.Disabled {
		return "http://"
	}
	return "https://"
}

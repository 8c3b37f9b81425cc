// Package proxy is the gateway as a program embeds it: [New] wires it, and [Gateway.Serve] opens its listeners.
//
// Nothing reaches a site undecided, no write reaches it unrecorded, and no byte of its reply
// reaches an agent unjudged. When the audit log or the store fails, so does the call.
package proxy

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/pipeline"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/certs/acme"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/report/metrics"
	"wp-agent-gateway/internal/state"
)

// Options adjust a Gateway. The zero value is valid.
type Options struct {
	// Policy has the last word on decisions and tool lists, and can only narrow them.
	Policy enforce.Policy
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Version appears in the metrics.
	Version string
	// Visiting is for a short-lived process beside the one that serves, such as one that
	// issues a token. It leaves webhook deliveries, housekeeping and probes of the sites
	// to that one, and writes no audit record to standard output.
	Visiting bool
}

// Gateway stands between agents and their sites. As an http.Handler it is the public listener.
type Gateway struct {
	options  Options
	state    *state.State
	audit    *audit.Log
	echo     *audit.Echo
	metrics  *metrics.Metrics
	controls *control.Controls
	pipeline *pipeline.Pipeline
	operator *operator.Operator
	// doors is the handler of the public listener.
	doors http.Handler

	// acme is set by Serve, where the certificate comes from a CA.
	acme atomic.Pointer[acme.Manager]
	// port is that of the public listener, once Serve has opened it.
	port atomic.Int64
	// clockDoubted keeps housekeeping from warning of one leap twice.
	clockDoubted atomic.Bool

	// reloaded wakes tidyPeople.
	reloaded chan struct{}

	reloading  sync.Mutex
	draining   atomic.Bool
	stop       context.CancelFunc
	background sync.WaitGroup
}

// New opens the state and the audit log, and calls no site. cfg comes from [config.Load].
// ctx bounds only the opening: close the gateway when done.
func New(ctx context.Context, cfg *config.Config, options Options) (*Gateway, error) {
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	options.Logger = limitCallLines(options.Logger)
	g := &Gateway{options: options, metrics: metrics.New(options.Version), reloaded: make(chan struct{}, 1)}
	first, err := pipeline.NewSetup(cfg, options.Policy, options.Logger)
	if err != nil {
		return nil, err
	}
	if g.state, err = state.Open(ctx, cfg.State); err != nil {
		return nil, err
	}
	if err := g.openAudit(cfg.Audit); err != nil {
		return nil, errors.Join(err, g.state.Close())
	}
	outbox := events.NewOutbox(g.state, events.Options{
		Webhooks:   func() []config.Webhook { return g.config().Webhooks },
		ConsoleURL: func() string { return g.config().Admin.ConsoleURL() },
		PeopleURL:  g.peopleURL,
		Log:        options.Logger,
		OnDelivery: g.metrics.WebhookDelivery,
	})
	g.controls = control.New(g.state, g.audit, outbox, g.config)
	if err = g.controls.Suspensions.Refresh(ctx); err == nil {
		g.pipeline, err = pipeline.New(ctx, first, pipeline.Options{
			Controls: g.controls, Metrics: g.metrics, Log: options.Logger, Unscraped: options.Visiting,
			RestoreTool: mcp.Restore, RestoreChannel: adapter.Restore,
		})
	}
	if err != nil {
		return nil, errors.Join(err, outbox.Close(), g.closeAudit(), g.state.Close())
	}
	g.operator = operator.New(g.controls, g.pipeline)
	g.doors = g.withConsole(g.openDoors())
	if err := g.operator.WithholdCredentials(ctx); err != nil {
		options.Logger.Warn("people's credentials could not be read", "cause", err)
	}

	if !options.Visiting {
		g.revokeOrphans(ctx, nil, cfg)
	}
	g.metrics.Watch(g.controls.Gauges)
	g.metrics.WatchHealth(g.health)
	ctx, g.stop = context.WithCancel(context.WithoutCancel(ctx))
	g.background.Go(func() { g.state.Tokens.Watch(ctx) })
	g.background.Go(func() { g.controls.Suspensions.Watch(ctx) })
	if !options.Visiting {
		g.background.Go(func() { g.sweep(ctx) })
		g.background.Go(func() { g.tidyPeople(ctx) })
		g.background.Go(func() { g.withholdCredentials(ctx) })
		g.background.Go(func() { g.reviewConnections(ctx) })
		g.background.Go(func() { g.expireAudit(ctx) })
		g.background.Go(func() {
			every(ctx, time.Second, func(now time.Time) { g.pipeline.Setup().Accounts.Probe(ctx, now, g.background.Go) })
		})
		g.background.Go(func() { outbox.Deliver(ctx) })
		g.background.Go(func() { g.shareActivity(ctx) })
		g.background.Go(func() { g.logOutages(ctx) })
	}
	return g, nil
}

func (g *Gateway) config() *config.Config { return g.pipeline.Setup().Config }

// Close flushes the audit log and closes the state. Call it after the last request has returned.
func (g *Gateway) Close() error {
	g.stop()
	g.background.Wait()
	g.pipeline.Close()
	err := errors.Join(g.controls.Events.Close(), g.closeAudit())
	g.shareLastActivity()
	return errors.Join(err, g.state.Close())
}

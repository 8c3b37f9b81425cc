// Package proxy is the gateway: it takes every call through the same ten steps,
// which steps.go lists in order.
//
// A door translates a request into a call and never decides. Nothing reaches a
// site undecided, no write reaches it unrecorded, and no byte of its reply
// reaches an agent unjudged. When the audit log or the store fails, so does the call.
package proxy

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/certs/acme"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/budget"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/report/metrics"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/keylock"
	"wp-agent-gateway/internal/wp/schema"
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
	setup    atomic.Pointer[setup]
	spooled  sync.Map // by agent, an *atomic.Int64 of bytes
	objects  keylock.Shared
	repeats  *repeat.Repeats
	schemas  schema.Cache
	rates    budget.Rates
	controls *control.Controls
	operator *operator.Operator
	mcp      mcpDoor
	// inFlight counts the memory of the requests under way, at every door.
	inFlight inflight.Pool
	// verifier checks every token, the gateway's own included.
	verifier *issuer.Verifier
	// switching makes one step of a reload's changes to verifier and setup.
	switching sync.RWMutex
	// acme is set by Serve, where the certificate comes from a CA.
	acme atomic.Pointer[acme.Manager]
	// clockDoubted keeps housekeeping from warning of one leap twice.
	clockDoubted atomic.Bool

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
	g := &Gateway{options: options, metrics: metrics.New(options.Version)}
	first, err := newSetup(cfg, options)
	if err != nil {
		return nil, err
	}
	g.announce(cfg)
	g.setup.Store(first)
	g.inFlight.Resize(cfg.Limits.InFlight)
	if g.state, err = state.Open(ctx, cfg.State); err != nil {
		return nil, err
	}
	if err := g.openAudit(cfg.Audit); err != nil {
		return nil, errors.Join(err, g.state.Close())
	}
	g.objects.Keeper = g.state.Locks.Keeper
	g.repeats = repeat.New(g.state, time.Now)
	current := func() *config.Config { return g.setup.Load().config }
	outbox := events.NewOutbox(g.state, events.Options{
		Webhooks:   func() []config.Webhook { return current().Webhooks },
		ConsoleURL: func() string { return current().Admin.ConsoleURL() },
		Log:        options.Logger,
		OnDelivery: g.metrics.WebhookDelivery,
	})
	g.controls = control.New(g.state, g.audit, outbox, current)
	g.operator = operator.New(g.controls, operatorDoor{g})
	if err = g.controls.Suspensions.Refresh(ctx); err == nil {
		err = g.openIssuers(ctx, cfg)
	}
	if err != nil {
		return nil, errors.Join(err, outbox.Close(), g.closeAudit(), g.state.Close())
	}
	if !options.Visiting {
		g.revokeOrphans(ctx, func(agent string) bool { return cfg.Agents[agent] == nil })
	}
	g.metrics.Watch(g.controls.Gauges)
	g.metrics.WatchHealth(g.health)
	ctx, g.stop = context.WithCancel(context.WithoutCancel(ctx))
	g.background.Go(func() { g.state.Tokens.Watch(ctx) })
	g.background.Go(func() { g.controls.Suspensions.Watch(ctx) })
	if !options.Visiting {
		g.background.Go(func() { g.sweep(ctx) })
		g.background.Go(func() { g.expireAudit(ctx) })
		g.background.Go(func() {
			every(ctx, time.Second, func(now time.Time) { g.setup.Load().accounts.Probe(ctx, now, g.background.Go) })
		})
		g.background.Go(func() { outbox.Deliver(ctx) })
		g.background.Go(func() { g.shareActivity(ctx) })
		g.background.Go(func() { g.logOutages(ctx) })
	}
	return g, nil
}

// Close flushes the audit log and closes the state. Call it after the last request has returned.
func (g *Gateway) Close() error {
	g.stop()
	g.background.Wait()
	g.verifier.Close()
	g.setup.Load().close()
	err := errors.Join(g.controls.Events.Close(), g.closeAudit())
	g.shareLastActivity()
	return errors.Join(err, g.state.Close())
}

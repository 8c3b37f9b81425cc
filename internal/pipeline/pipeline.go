// Package pipeline takes every call through the same steps, which steps.go shows in one function.
//
// It knows no door: a door hands it a [Request], and gets a [Result]. Nothing reaches a site
// undecided, no write reaches it unrecorded, and no byte of its reply reaches an agent
// unjudged. When the audit log or the store fails, so does the call.
package pipeline

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/control/budget"
	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/report/metrics"
	"wp-agent-gateway/internal/secrets"
	"wp-agent-gateway/internal/state/keylock"
	"wp-agent-gateway/internal/wp/schema"
)

// Options are what a pipeline works with.
type Options struct {
	Controls *control.Controls
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	// Unscraped is set in a process that Prometheus never asks. Its writes are counted through the store.
	Unscraped bool
	// RestoreTool and RestoreChannel bring back what a door gave a call before it was held.
	RestoreTool    func(name string) *Tool
	RestoreChannel func(saved jsontext.Value) (Channel, error)
}

// Pipeline is safe for concurrent use.
type Pipeline struct {
	Options
	// Memory counts what the requests under way hold, at every door.
	Memory inflight.Pool

	setup atomic.Pointer[Setup]
	// verifier checks every token, the gateway's own included.
	verifier *issuer.Verifier
	// switching makes one step of a reload's changes to verifier and setup.
	switching sync.RWMutex
	// withheld has the secrets that are not in the configuration. switching guards it.
	withheld *secrets.Set

	locks   keylock.Shared
	repeats *repeat.Repeats
	schemas schema.Cache
	rates   budget.Rates
	spooled sync.Map // by agent, an *atomic.Int64 of bytes
}

// New returns a pipeline with the first setup in force. It calls no site, and fetches no issuer's keys.
func New(ctx context.Context, first *Setup, options Options) (*Pipeline, error) {
	state := options.Controls.State
	p := &Pipeline{Options: options, repeats: repeat.New(state, time.Now)}
	p.locks.Keeper = state.Locks.Keeper
	p.verifier = issuer.New(issuer.Options{Own: state.Tokens, Log: p.Log, OnFetch: p.Metrics.KeyFetch})
	if err := p.Switch(ctx, first); err != nil {
		p.verifier.Close()
		return nil, err
	}
	return p, nil
}

// Prefetch starts to fetch the outside issuers' keys, ahead of the first token.
func (p *Pipeline) Prefetch() { p.verifier.Prefetch() }

// Close comes after the last request has returned.
func (p *Pipeline) Close() {
	p.verifier.Close()
	p.Setup().Accounts.Close()
}

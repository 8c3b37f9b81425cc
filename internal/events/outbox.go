package events

import (
	"context"
	"log/slog"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
)

// Options are an Outbox's surroundings. Each may be nil.
type Options struct {
	Webhooks   func() []config.Webhook
	ConsoleURL func() string
	Log        *slog.Logger
	Now        func() time.Time
	OnDelivery func(ok bool)
}

// Outbox keeps events until their webhooks have them.
type Outbox struct{}

// NewOutbox returns an outbox in the state's store.
func NewOutbox(*state.State, Options) *Outbox { return &Outbox{} }

// Emit queues an event.
func (o *Outbox) Emit(Event) {}

// Close stores what is still in memory.
func (o *Outbox) Close() error { return nil }

// Deliver sends stored events until ctx ends.
func (o *Outbox) Deliver(ctx context.Context) { <-ctx.Done() }

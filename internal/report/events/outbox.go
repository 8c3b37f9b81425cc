package events

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

const (
	storeEvery = 100 * time.Millisecond
	// mostPerWrite keeps each transaction short, since calls wait for the same lock.
	mostPerWrite   = 250
	mostPerWebhook = 10_000
)

// Options are an Outbox's surroundings. Each may be nil, and is called from several goroutines.
type Options struct {
	// Webhooks returns the current configuration's. When it is nil, events are
	// stored unaddressed, for a deliverer to address by its own configuration.
	Webhooks func() []config.Webhook
	// ConsoleURL has no trailing slash. Only Deliver calls it.
	ConsoleURL func() string
	// PeopleURL is the console where a site's users sign in, or "" if they cannot. Only Deliver calls it.
	PeopleURL func(site string) string
	Log       *slog.Logger
	Now       func() time.Time
	// OnDelivery is told the outcome of each attempt.
	OnDelivery func(ok bool)
}

// Outbox keeps events until their webhooks have them. It is safe for concurrent use.
type Outbox struct {
	state   *state.State
	options Options
	queue   *queue
	sender  sender
	bound   store.OutboxBound

	storing     sync.Mutex
	stopStoring func()
	storeFaults rate.Sometimes
}

// NewOutbox returns an outbox in the state's store. Close it before the state.
func NewOutbox(s *state.State, options Options) *Outbox {
	if options.ConsoleURL == nil {
		options.ConsoleURL = func() string { return "" }
	}
	if options.PeopleURL == nil {
		options.PeopleURL = func(string) string { return "" }
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.OnDelivery == nil {
		options.OnDelivery = func(bool) {}
	}
	o := &Outbox{
		state: s, options: options, queue: newQueue(), sender: newSender(options.Now),
		bound:       store.OutboxBound{Most: mostPerWebhook, Expendable: string(Executed)},
		storeFaults: rate.Sometimes{Interval: time.Minute},
	}
	stop := make(chan struct{})
	o.stopStoring = sync.OnceFunc(func() { close(stop) })
	go every(storeEvery, stop, func() { o.noteFault(o.flush()) })
	return o
}

// Emit queues an event and returns at once. The event reaches the store within moments.
func (o *Outbox) Emit(e Event) {
	if o.options.Webhooks != nil && !slices.ContainsFunc(o.options.Webhooks(), e.Kind.wantedBy) {
		return
	}
	e.Summary, e.Reason = shorten(audit.RedactText(e.Summary)), shorten(audit.RedactText(e.Reason))
	if !o.queue.add(e, o.options.Now()) {
		o.options.Log.Warn("events dropped", "count", 1, "cause", "the gateway is stopping")
	}
}

// Close stores what is still in memory, the counts of floods included. It does not stop Deliver.
func (o *Outbox) Close() error {
	o.stopStoring()
	o.queue.close()
	return o.flush()
}

// flush stores what waits in memory. What it cannot store stays there.
func (o *Outbox) flush() error {
	o.storing.Lock()
	defer o.storing.Unlock()
	records, dropped := o.queue.waiting(o.options.Now())
	if dropped > 0 {
		o.options.Log.Warn("events dropped", "count", dropped, "cause", "they came faster than the store took them")
	}
	stored := 0
	for batch := range slices.Chunk(records, mostPerWrite) {
		if err := o.store(batch); err != nil {
			return fmt.Errorf("store %d events for webhooks: %w", len(records)-stored, err)
		}
		stored += len(batch)
		o.queue.forget(len(batch))
	}
	return nil
}

func (o *Outbox) store(records []record) error {
	var messages []store.Message
	for _, r := range records {
		sealed, err := o.state.SealJSON(purpose(r.ID), r)
		if err != nil {
			return err
		}
		for _, webhook := range o.wanting(string(r.Kind)) {
			messages = append(messages, store.Message{Webhook: webhook, ID: r.ID, Kind: string(r.Kind), CreatedAt: r.At, DueAt: r.At, Sealed: sealed})
		}
	}
	dropped, err := o.state.Store.AddMessages(context.Background(), messages, o.bound)
	o.noteDropped(dropped, outboxFull)
	return err
}

func purpose(id string) string { return "event " + id }

func (k Kind) wantedBy(webhook config.Webhook) bool {
	return slices.Contains(webhook.Events, string(k))
}

// wanting returns the addresses that an event of the kind goes to.
func (o *Outbox) wanting(kind string) (addresses []string) {
	if o.options.Webhooks == nil {
		return []string{store.Unaddressed}
	}
	for _, webhook := range o.options.Webhooks() {
		if Kind(kind).wantedBy(webhook) {
			addresses = append(addresses, addressOf(webhook))
		}
	}
	return addresses
}

// addressOf names a webhook in the store. The name outlasts a new secret or place in the list.
func addressOf(webhook config.Webhook) string {
	sum := sha256.Sum256([]byte(string(webhook.Format) + " " + webhook.URL.Reveal()))
	return hex.EncodeToString(sum[:16])
}

// nameOf names a webhook in the log, by its place in the configuration.
func (o *Outbox) nameOf(address string) string {
	if address == store.Unaddressed || o.options.Webhooks == nil {
		return "any"
	}
	for i, webhook := range o.options.Webhooks() {
		if addressOf(webhook) == address {
			return fmt.Sprintf("webhooks[%d]", i)
		}
	}
	return "removed"
}

const outboxFull = "the outbox is full"

func (o *Outbox) noteDropped(byAddress map[string]int, cause string) {
	for address, count := range byAddress {
		o.options.Log.Warn("events dropped", "webhook", o.nameOf(address), "count", count, "cause", cause)
	}
}

func (o *Outbox) noteFault(err error) {
	if err != nil {
		o.storeFaults.Do(func() { o.options.Log.Error("the outbox cannot use the store, and keeps trying", "cause", err) })
	}
}

// every calls do at each interval until stop is closed.
func every(interval time.Duration, stop <-chan struct{}, do func()) {
	ticks := time.Tick(interval)
	for {
		select {
		case <-stop:
			return
		case <-ticks:
			do()
		}
	}
}

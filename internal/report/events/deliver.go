package events

import (
	"cmp"
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"sync"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state/store"
)

const (
	lookEvery = 250 * time.Millisecond
	// A turn starts no attempt after turnLength, so with sendTimeout it ends well within its lease.
	turnLength  = 15 * time.Second
	leaseLength = time.Minute
	mostPerTurn = 50

	firstWait   = 2 * time.Second
	longestWait = time.Hour
	giveUpAfter = 24 * time.Hour
)

// Deliver sends stored events, this process's and others', until ctx ends. It
// returns when it has stopped using the store.
func (o *Outbox) Deliver(ctx context.Context) {
	if o.options.Webhooks == nil {
		<-ctx.Done()
		return
	}
	defer o.sender.client.CloseIdleConnections()
	var workers sync.WaitGroup
	defer workers.Wait()
	var busy sync.Map // addresses that have a worker
	noteFault := func(err error) {
		if ctx.Err() == nil {
			o.noteFault(err)
		}
	}
	every(lookEvery, ctx.Done(), func() {
		noteFault(o.tidy(ctx))
		for _, webhook := range o.options.Webhooks() {
			address := addressOf(webhook)
			if _, taken := busy.LoadOrStore(address, true); taken {
				continue
			}
			workers.Go(func() {
				defer busy.Delete(address)
				noteFault(o.drain(ctx, address))
			})
		}
	})
}

// tidy addresses the events that have no webhook yet, and drops those that are too old.
func (o *Outbox) tidy(ctx context.Context) error {
	dropped, err := o.state.Store.AddressMessages(ctx, o.wanting, o.bound)
	if err != nil {
		return err
	}
	o.noteDropped(dropped, outboxFull)
	expired, err := o.state.Store.ExpireMessages(ctx, o.options.Now(), giveUpAfter)
	o.noteDropped(expired, "they could not be delivered for a day")
	return err
}

// drain takes turns at a webhook until nothing is due, or the configuration no longer has it.
func (o *Outbox) drain(ctx context.Context, address string) error {
	for {
		webhook, configured := o.webhookAt(address)
		if !configured {
			return nil
		}
		now := o.options.Now()
		lease := store.Lease{Webhook: address, Holder: rand.Text(), Until: now.Add(leaseLength)}
		due, err := o.state.Store.ClaimMessages(ctx, lease, now, mostPerTurn)
		if len(due) == 0 {
			return err
		}
		delivery := o.turn(ctx, webhook, due, now.Add(turnLength))
		// This is recorded even when stopping, so that nothing is sent twice and the next deliverer need not wait.
		if err := o.state.Store.RecordDelivery(context.WithoutCancel(ctx), lease, delivery); err != nil {
			return err
		}
	}
}

func (o *Outbox) webhookAt(address string) (config.Webhook, bool) {
	for _, webhook := range o.options.Webhooks() {
		if addressOf(webhook) == address {
			return webhook, true
		}
	}
	return config.Webhook{}, false
}

// turn sends messages in order, until the time is up or the receiver needs a pause.
func (o *Outbox) turn(ctx context.Context, webhook config.Webhook, due []store.Message, until time.Time) store.Delivery {
	var delivery store.Delivery
	var last failure
	for _, m := range due {
		if last.pause > 0 || !o.options.Now().Before(until) {
			break
		}
		body, err := o.bodyOf(m, webhook.Format)
		if err != nil {
			o.noteDropped(map[string]int{m.Webhook: 1}, err.Error())
			delivery.Done = append(delivery.Done, m.ID)
			continue
		}
		failed := o.sender.send(ctx, webhook, m.ID, body)
		if failed != nil && ctx.Err() != nil {
			break // The gateway is stopping, which is not the receiver's fault.
		}
		o.options.OnDelivery(failed == nil)
		if failed == nil {
			delivery.Done = append(delivery.Done, m.ID)
			continue
		}
		last = *failed
		m.DueAt = o.options.Now().Add(backOff(m.Failures))
		m.Failures++
		delivery.Failed = append(delivery.Failed, m)
	}
	if len(delivery.Failed) > 0 {
		o.options.Log.Warn("webhook failed, and will be tried again",
			"webhook", o.nameOf(due[0].Webhook), "events", len(delivery.Failed), "cause", last.cause)
	}
	if last.pause > 0 {
		delivery.FreeAt = o.options.Now().Add(last.pause)
	}
	return delivery
}

func (o *Outbox) bodyOf(m store.Message, format config.WebhookFormat) ([]byte, error) {
	var r record
	if err := o.state.UnsealJSON(purpose(m.ID), m.Sealed, &r); err != nil {
		return nil, err
	}
	link, reviewURL := r.link(o.options.ConsoleURL()), ""
	if r.ApprovalID != "" {
		reviewURL = cmp.Or(r.link(o.options.PeopleURL(r.Site)), link)
	}
	if format == config.SlackFormat {
		return slackBody(r, cmp.Or(reviewURL, link))
	}
	return standardBody(r, link, reviewURL)
}

// backOff doubles with each earlier failure, less up to a quarter at random.
func backOff(earlierFailures int) time.Duration {
	wait := min(firstWait<<min(earlierFailures, 20), longestWait)
	return wait - mathrand.N(wait/4) //nolint:gosec // jitter need not be unguessable
}

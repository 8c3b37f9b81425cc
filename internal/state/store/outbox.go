package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"
)

// Unaddressed is the webhook of a message from a process that knows no webhooks.
const Unaddressed = ""

// Message is an event on its way to one webhook.
type Message struct {
	Webhook, ID, Kind string
	CreatedAt, DueAt  time.Time
	Failures          int
	Sealed            []byte
}

// OutboxBound says how many messages one webhook may have waiting. Past that the
// oldest are dropped, those of the Expendable kind before any other.
type OutboxBound struct {
	Most       int
	Expendable string
}

// AddMessages stores the messages, and returns how many each webhook lost to the bound.
func (s *Store) AddMessages(ctx context.Context, messages []Message, bound OutboxBound) (dropped map[string]int, err error) {
	return writeFor(ctx, s, "add to the outbox", func(tx *sql.Tx) (map[string]int, error) {
		return addMessages(ctx, tx, messages, bound)
	})
}

// AddressMessages replaces each unaddressed message with a copy for every webhook that wants its kind.
func (s *Store) AddressMessages(ctx context.Context, wanting func(kind string) []string, bound OutboxBound) (dropped map[string]int, err error) {
	if found, err := s.outboxHas(ctx, `webhook = $1`, Unaddressed); !found {
		return nil, err
	}
	return writeFor(ctx, s, "address the outbox's messages", func(tx *sql.Tx) (map[string]int, error) {
		taken, err := readMessages(ctx, tx, `DELETE FROM outbox WHERE webhook = $1 RETURNING `+messageColumns, Unaddressed)
		if err != nil {
			return nil, err
		}
		var copies []Message
		for _, m := range taken {
			for _, webhook := range wanting(m.Kind) {
				m.Webhook = webhook
				copies = append(copies, m)
			}
		}
		return addMessages(ctx, tx, copies, bound)
	})
}

func addMessages(ctx context.Context, tx *sql.Tx, messages []Message, bound OutboxBound) (map[string]int, error) {
	insert, err := tx.PrepareContext(ctx, `INSERT INTO outbox (`+messageColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`)
	if err != nil {
		return nil, err
	}
	defer insert.Close()
	webhooks := map[string]bool{}
	for _, m := range messages {
		if _, err := insert.ExecContext(ctx, m.Webhook, m.ID, m.Kind, m.CreatedAt.UnixMilli(), m.DueAt.UnixMilli(), m.Failures, m.Sealed); err != nil {
			return nil, err
		}
		webhooks[m.Webhook] = true
	}
	dropped := map[string]int{}
	for _, webhook := range slices.Sorted(maps.Keys(webhooks)) {
		var waiting int
		if err := tx.QueryRowContext(ctx, `SELECT COUNT(*) FROM outbox WHERE webhook = $1`, webhook).Scan(&waiting); err != nil {
			return nil, err
		}
		if waiting <= bound.Most {
			continue
		}
		dropped[webhook] = waiting - bound.Most
		if _, err := tx.ExecContext(ctx, `DELETE FROM outbox WHERE webhook = $1 AND id IN
			(SELECT id FROM outbox WHERE webhook = $1 ORDER BY kind <> $2, id LIMIT $3)`, webhook, bound.Expendable, dropped[webhook]); err != nil {
			return nil, err
		}
	}
	return dropped, nil
}

// ExpireMessages deletes the messages older than keep by TrustedTime, and returns how many each webhook lost.
func (s *Store) ExpireMessages(ctx context.Context, now time.Time, keep time.Duration) (map[string]int, error) {
	if found, err := s.outboxHas(ctx, `created_at < $1`, now.Add(-keep).UnixMilli()); !found {
		return nil, err
	}
	trusted, err := s.TrustedTime(ctx, now)
	if err != nil {
		return nil, err
	}
	return writeFor(ctx, s, "expire the outbox's messages", func(tx *sql.Tx) (map[string]int, error) {
		expired := map[string]int{}
		return expired, eachRow(ctx, tx, func(rows *sql.Rows) error {
			var webhook string
			err := rows.Scan(&webhook)
			expired[webhook]++
			return err
		}, `DELETE FROM outbox WHERE created_at < $1 RETURNING webhook`, trusted.Add(-keep).UnixMilli())
	})
}

// Lease is one deliverer's sole right to send to a webhook.
type Lease struct {
	Webhook string
	// Holder is unique to this lease.
	Holder string
	Until  time.Time
}

// ClaimMessages takes the lease and returns the oldest messages that are due. It
// returns none, and takes no lease, when none is due or the webhook is leased or paused.
func (s *Store) ClaimMessages(ctx context.Context, lease Lease, now time.Time, most int) ([]Message, error) {
	const claimable = `webhook = $1 AND due_at <= $2`
	if found, err := s.outboxHas(ctx, claimable+` AND NOT EXISTS (SELECT 1 FROM outbox_leases WHERE webhook = $1 AND free_at > $2)`,
		lease.Webhook, now.UnixMilli()); !found {
		return nil, err
	}
	return writeFor(ctx, s, "claim the outbox's messages", func(tx *sql.Tx) ([]Message, error) {
		result, err := tx.ExecContext(ctx, `INSERT INTO outbox_leases (webhook, holder, free_at) VALUES ($1, $2, $3)
			ON CONFLICT (webhook) DO UPDATE SET holder = $2, free_at = $3 WHERE outbox_leases.free_at <= $4`,
			lease.Webhook, lease.Holder, lease.Until.UnixMilli(), now.UnixMilli())
		if err != nil {
			return nil, err
		}
		if taken, err := result.RowsAffected(); taken == 0 {
			return nil, err
		}
		due, err := readMessages(ctx, tx, `SELECT `+messageColumns+` FROM outbox WHERE `+claimable+` ORDER BY id LIMIT $3`, lease.Webhook, now.UnixMilli(), most)
		if err == nil && len(due) == 0 {
			_, err = tx.ExecContext(ctx, `DELETE FROM outbox_leases WHERE webhook = $1`, lease.Webhook)
		}
		return due, err
	})
}

// Delivery is what became of claimed messages.
type Delivery struct {
	// Done are the ids of messages to forget.
	Done []string
	// Failed have their new DueAt and Failures.
	Failed []Message
	// FreeAt is when the webhook may next be claimed.
	FreeAt time.Time
}

// RecordDelivery stores what became of the messages and ends the lease, unless another holder has it by now.
func (s *Store) RecordDelivery(ctx context.Context, lease Lease, delivery Delivery) error {
	err := s.write(ctx, func(tx *sql.Tx) error {
		for _, id := range delivery.Done {
			if _, err := tx.ExecContext(ctx, `DELETE FROM outbox WHERE webhook = $1 AND id = $2`, lease.Webhook, id); err != nil {
				return err
			}
		}
		for _, m := range delivery.Failed {
			if _, err := tx.ExecContext(ctx, `UPDATE outbox SET due_at = $3, failures = $4 WHERE webhook = $1 AND id = $2`,
				lease.Webhook, m.ID, m.DueAt.UnixMilli(), m.Failures); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `UPDATE outbox_leases SET free_at = $3 WHERE webhook = $1 AND holder = $2`,
			lease.Webhook, lease.Holder, delivery.FreeAt.UnixMilli())
		return err
	})
	return failedTo("settle the outbox's messages", err)
}

// outboxHas lets an idle deliverer look for work without taking the write lock.
func (s *Store) outboxHas(ctx context.Context, condition string, args ...any) (found bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM outbox WHERE `+condition+`)`, args...).Scan(&found)
	return found, failedTo("read the outbox", err)
}

const messageColumns = `webhook, id, kind, created_at, due_at, failures, sealed`

func readMessages(ctx context.Context, q querier, query string, args ...any) ([]Message, error) {
	return collect(ctx, q, func(m *Message) []any {
		return []any{&m.Webhook, &m.ID, &m.Kind, millis{&m.CreatedAt}, millis{&m.DueAt}, &m.Failures, &m.Sealed}
	}, query, args...)
}

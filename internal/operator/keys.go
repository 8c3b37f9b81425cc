package operator

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/state/store"
)

// keyChangeUnrecorded begins the error of a change of keys, which the audit log must not stand in the way of.
const keyChangeUnrecorded = "the change is in force, but its audit record could not be written"

// Key describes a key that signs tokens, or did.
type Key struct {
	ID string `json:"id"`
	// Status is "signing" or "retired".
	Status     string    `json:"status"`
	CreatedAt  time.Time `json:"created_at"`
	RetiredAt  time.Time `json:"retired_at,omitzero"`
	LiveTokens int       `json:"live_tokens"`
	LastExpiry time.Time `json:"last_expiry,omitzero"`
}

// ListKeys returns the signing keys, with the count of each one's live tokens.
func (o *Operator) ListKeys(ctx context.Context, by Actor) ([]Key, error) {
	return read(ctx, o, by, "key.list", needsStore, func(w *work) (keys []Key, err error) {
		rows, keysErr := w.store.SigningKeys(ctx)
		tokens, err := w.store.Tokens(ctx)
		for _, row := range rows {
			keys = append(keys, describeKey(row, tokens))
		}
		return keys, errors.Join(keysErr, err)
	})
}

func describeKey(row store.SigningKey, tokens []store.Token) Key {
	key := Key{ID: row.ID, Status: "retired", CreatedAt: row.CreatedAt, RetiredAt: row.RetiredAt}
	if row.RetiredAt.IsZero() {
		key.Status = "signing"
	}
	for _, token := range tokens {
		if token.KeyID != key.ID || !IsLive(authn.FromRow(token), time.Now()) {
			continue
		}
		key.LiveTokens++
		if token.ExpiresAt.After(key.LastExpiry) {
			key.LastExpiry = token.ExpiresAt
		}
	}
	return key
}

// RotateKey has a new key sign from now on. It returns that key's id, even if the change could not be recorded.
func (o *Operator) RotateKey(ctx context.Context, by Actor) (id string, err error) {
	err = o.do(ctx, by, action{name: "key.rotate", needs: needsState, urgent: true, unrecorded: keyChangeUnrecorded, act: func(w *work) error {
		next, err := w.state.RotateKey(ctx)
		if err != nil {
			return err
		}
		id = next
		w.recordAfter(rotationRecord(id))
		return nil
	}})
	return id, err
}

// DroppedKey says what went with a key. Successor is the id of a new key, if the dropped one was signing.
type DroppedKey struct {
	Revoked   []Revocation
	Successor string
}

// DropKey deletes a key and revokes its tokens. The result is nil only if nothing changed.
func (o *Operator) DropKey(ctx context.Context, by Actor, id string) (dropped *DroppedKey, err error) {
	err = o.do(ctx, by, action{name: "key.drop", needs: needsState, urgent: true, unrecorded: keyChangeUnrecorded, act: func(w *work) error {
		tokens, successor, err := w.state.DropKey(ctx, id)
		if errors.Is(err, store.ErrUnknownKey) {
			return errors.New(`no signing key has that id; "gateway key list" shows the ids`)
		} else if err != nil {
			return err
		}
		dropped = &DroppedKey{w.revocationsOf(tokens...), successor}
		w.recordAfter(audit.Record{Detail: "Dropped " + id + "."})
		for _, r := range dropped.Revoked {
			w.recordAfter(r.record())
		}
		if successor != "" {
			w.recordAfter(rotationRecord(successor))
		}
		return nil
	}})
	return dropped, err
}

func rotationRecord(id string) audit.Record {
	return audit.Record{Action: "key.rotate", Detail: "The new key is " + id + "."}
}

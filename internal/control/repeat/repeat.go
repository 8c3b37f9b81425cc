// Package repeat keeps a retry from making a second write.
//
// A write that is named by an Idempotency-Key has one result, which every
// repeat gets. Without a key, only a result that never reached its caller is
// handed to an identical write, and only once. A repeat that arrives while the
// first is running waits for it, in whichever process or replica. Results are encrypted at rest.
package repeat

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

const (
	// KeyedFor is how long a key keeps its result.
	KeyedFor       = 24 * time.Hour
	undeliveredFor = 5 * time.Minute
	// MostTurns bounds the writes that one agent has under way in a process, since each holds a lock that all agents need room for.
	MostTurns = 512
)

// ErrKeyReused means that the key already names another call.
var ErrKeyReused = errors.New("the Idempotency-Key was used for a different call")

// ErrTooMany means that the agent has MostTurns writes under way.
var ErrTooMany = errors.New("the agent has too many writes under way")

// Fingerprint is equal for identical calls made with equally narrowed tokens.
// It is keyed, so that a copy of the database cannot confirm a guess at a secret in a call.
func (r *Repeats) Fingerprint(call *wprest.Call, only []string) string {
	hash := hmac.New(sha256.New, r.state.FingerprintKey)
	fmt.Fprintf(hash, "%q %q %q %t %q\n", call.Method, call.Route, call.InQuery, only == nil, only)
	for _, file := range call.Files {
		fmt.Fprintf(hash, "%q %q %s\n", file.Field, file.Name, file.SHA256)
	}
	hash.Write(call.Params.Object())
	return hex.EncodeToString(hash.Sum(nil))
}

// Result is the answer that a write got.
type Result struct {
	RequestID string     `json:"request_id"`
	Reply     site.Reply `json:"reply"`
	For       Reader     `json:"for"`
}

// Reader is who a kept answer was made for. Nobody with less may be shown it.
type Reader struct {
	Site         string   `json:"site"`
	User         string   `json:"user"`
	UserID       int64    `json:"user_id"`
	Capabilities []string `json:"capabilities"`
	// Guest is set if the reply lacks what is personal to the user, for the assistant of another person.
	Guest bool `json:"guest,omitzero"`
}

// Repeats is safe for concurrent use.
type Repeats struct {
	state *state.State
	now   func() time.Time
	turns sync.Map // by agent, an *atomic.Int64
}

func New(s *state.State, now func() time.Time) *Repeats { return &Repeats{state: s, now: now} }

// Turn is the lock that a write holds, so that no repeat of it runs at the same time.
type Turn struct {
	// Earlier is the result to answer with, or nil if the write is to run.
	Earlier *Result
	// Leave lets the next repeat in.
	Leave func()
	// Check fails if the turn has been lost to a fault of the database.
	Check func() error

	*Repeats
	row   store.Result
	keyed bool
}

// Await waits until no identical write of the agent's is under way. key may be "".
func (r *Repeats) Await(ctx context.Context, agent, key, fingerprint string) (*Turn, error) {
	t := &Turn{Repeats: r, keyed: key != "", row: store.Result{ID: agent + " call " + fingerprint, Fingerprint: fingerprint}}
	if t.keyed {
		t.row.ID = fmt.Sprintf("%s key %x", agent, sha256.Sum256([]byte(key)))
	}
	counter, _ := r.turns.LoadOrStore(agent, new(atomic.Int64))
	turns := counter.(*atomic.Int64)
	if turns.Add(1) > MostTurns {
		turns.Add(-1)
		return nil, ErrTooMany
	}
	held, err := r.state.Locks.Hold(ctx, "repeat "+t.row.ID)
	if err != nil {
		turns.Add(-1)
		return nil, err
	}
	t.Check = held.Check
	t.Leave = sync.OnceFunc(func() {
		held.Unlock()
		turns.Add(-1)
	})
	if err := t.load(ctx); err != nil {
		t.Leave()
		return nil, err
	}
	return t, nil
}

func (t *Turn) load(ctx context.Context) error {
	row, err := t.state.Store.Result(ctx, t.row.ID, t.now())
	if row == nil {
		return err
	}
	if row.Fingerprint != t.row.Fingerprint {
		return ErrKeyReused
	}
	t.Earlier, t.row = new(Result), *row
	return t.state.UnsealJSON("result "+row.ID, row.Sealed, t.Earlier)
}

// Keyed reports whether the caller named the write.
func (t *Turn) Keyed() bool { return t.keyed }

// Claim stores a result for the time until Finish. It fails if a repeat got in first, as one can when a lock is lost.
func (t *Turn) Claim(ctx context.Context, result Result) error {
	if err := t.seal(result); err != nil {
		return err
	}
	claimed, err := t.state.Store.ClaimResult(ctx, t.row, t.now())
	if err == nil && !claimed {
		return errors.New("a lock was lost, and another replica has taken over the write")
	}
	return err
}

func (t *Turn) seal(result Result) (err error) {
	t.row.ExpiresAt = t.now().Add(undeliveredFor)
	if t.keyed {
		t.row.ExpiresAt = t.now().Add(KeyedFor)
	}
	t.row.Sealed, err = t.state.SealJSON("result "+t.row.ID, result)
	return err
}

// Finish stores what a repeat will get. result is nil if the write surely did not run.
func (t *Turn) Finish(ctx context.Context, result *Result, delivered bool) error {
	switch {
	case t.Earlier != nil && (t.keyed || !delivered):
		return nil
	case result != nil && (t.keyed || !delivered):
		if err := t.seal(*result); err != nil {
			return err
		}
		return t.state.Store.PutResult(ctx, t.row)
	case t.row.Sealed != nil:
		return t.state.Store.DeleteResult(ctx, t.row)
	}
	return nil
}

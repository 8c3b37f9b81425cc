package authn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	pollInterval = 200 * time.Millisecond
	storeTimeout = 2 * time.Second
	// maxStaleness rides out a hiccup of the store, and bounds how long a revocation can go unseen.
	maxStaleness = 5 * time.Second
)

var errNoRefresh = errors.New("no refresh has finished since")

// Watch keeps the view of revocations current until ctx ends. Without it,
// Verify returns ErrUnavailable from five seconds after New.
func (a *Authority) Watch(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		_ = a.revocations.refresh(ctx) // Err reports a failure that lasts
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// Err is nil while tokens can be checked. Otherwise it wraps ErrUnavailable
// and names the cause, which is for the operator and not for agents.
func (a *Authority) Err() error {
	view, now := a.revocations.current.Load(), a.now()
	if !view.isStale(now) {
		return nil
	}
	return fmt.Errorf("%w: revocations were last read %s ago: %w",
		ErrUnavailable, now.Sub(view.readAt).Round(time.Second), cmp.Or(view.failure, errNoRefresh))
}

// revocations mirrors the keys and the standing of every unexpired token, so that a check needs no query.
type revocations struct {
	store      Store
	keys       KeySource
	now        func() time.Time
	writing    sync.Mutex // keeps a slow refresh from undoing forget
	catchingUp sync.Mutex
	begun      atomic.Uint64 // refreshes
	current    atomic.Pointer[view]
}

// view is never changed once it is published.
type view struct {
	revision string
	revoked  map[string]bool // by id; the store is asked about an id that is absent
	outside  OutsideRevocations
	keys     []Key
	readAt   time.Time
	serial   uint64 // of the latest refresh
	failure  error  // of the latest refresh
}

func (v *view) isStale(now time.Time) bool { return now.Sub(v.readAt).Abs() > maxStaleness }

func newRevocations(store Store, keys KeySource, now func() time.Time) *revocations {
	r := &revocations{store: store, keys: keys, now: now}
	r.current.Store(&view{})
	return r
}

// check returns nil only if the store knows the token and has not revoked it.
func (r *revocations) check(ctx context.Context, id string) error {
	view := r.current.Load()
	if view.isStale(r.now()) {
		return ErrUnavailable
	}
	revoked, known := view.revoked[id]
	if !known {
		record, err := findRecord(ctx, r.store, id)
		if err != nil {
			return err
		}
		revoked = !record.RevokedAt.IsZero()
	}
	if revoked {
		return ErrRevoked
	}
	return nil
}

func (r *revocations) refresh(ctx context.Context) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	last, serial := *r.current.Load(), r.begun.Add(1)
	next, err := r.read(ctx, last)
	if err != nil {
		next = last
		next.failure = err
	}
	next.serial = serial
	r.current.Store(&next)
	return err
}

// read takes the revision before the tokens, so that a change between the two is seen next time.
func (r *revocations) read(ctx context.Context, last view) (view, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	next := view{revoked: last.revoked, outside: last.outside, keys: last.keys, readAt: r.now()}
	var err error
	if next.revision, err = r.store.TokenRevision(ctx); err != nil {
		return view{}, err
	}
	if last.revoked == nil || next.revision != last.revision {
		if next.revoked, err = r.store.Revocations(ctx, next.readAt); err == nil {
			next.outside, err = r.store.OutsideRevocations(ctx)
		}
		if err == nil {
			next.keys, err = r.keys.read(ctx)
		}
	}
	return next, err
}

// forget sends every check to the store until the next refresh.
func (r *revocations) forget() {
	r.writing.Lock()
	defer r.writing.Unlock()
	next := *r.current.Load()
	next.revoked = nil
	r.current.Store(&next)
}

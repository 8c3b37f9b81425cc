package authn_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

// installation is what processes share: a directory, an identity and a clock that moves only when told.
type installation struct {
	dir, issuer string
	keys        []authn.Key
	elapsed     atomic.Int64
}

func newInstallation(tb testing.TB) *installation {
	return &installation{dir: tb.TempDir(), issuer: "here", keys: []authn.Key{newKey(tb, "k1")}}
}

func newKey(tb testing.TB, id string) authn.Key {
	_, private, err := ed25519.GenerateKey(nil)
	testkit.Must(tb, err)
	return authn.Key{ID: id, Private: private}
}

func (in *installation) readKeys(context.Context) ([]authn.Key, error) { return in.keys, nil }

func (in *installation) now() time.Time {
	return time.Date(2030, 1, 2, 3, 4, 5, 600e6, time.UTC).Add(time.Duration(in.elapsed.Load()))
}

func (in *installation) advance(d time.Duration) { in.elapsed.Add(int64(d)) }

// process is one handle on an installation.
type process struct {
	*authn.Authority
	store *spyStore
}

func (in *installation) open(tb testing.TB) process {
	tb.Helper()
	db, err := store.Open(tb.Context(), in.dir)
	testkit.Must(tb, err)
	tb.Cleanup(func() { testkit.Must(tb, db.Close()) })
	spy := &spyStore{Store: db}
	authority, err := authn.New(tb.Context(), authn.Options{Issuer: in.issuer, Keys: in.readKeys, Store: spy, Now: in.now})
	testkit.Must(tb, err)
	tb.Cleanup(authority.Close)
	return process{authority, spy}
}

func (p process) watch(tb testing.TB) {
	var running sync.WaitGroup
	running.Go(func() { p.Watch(tb.Context()) })
	tb.Cleanup(running.Wait)
}

func (p process) issue(tb testing.TB, agent string) (string, authn.Token) {
	tb.Helper()
	signed, token, err := p.Issue(tb.Context(), authn.Request{Agent: agent, TTL: time.Hour})
	testkit.Must(tb, err)
	return signed, token
}

// expect also asserts that an error says no more than the sentinel does.
func (p process) expect(tb testing.TB, signed string, want error) {
	tb.Helper()
	token, err := p.Verify(tb.Context(), signed)
	if !errors.Is(err, want) || (token == nil) == (err == nil) || (err != nil && err.Error() != want.Error()) {
		tb.Fatalf("Verify = %v, %v; want the error %v", token, err, want)
	}
}

const patience = 20 * time.Second

func (p process) await(tb testing.TB, signed string, want error) {
	tb.Helper()
	testkit.Within(tb, patience, fmt.Sprint("Verify to return ", want), func() bool {
		_, err := p.Verify(tb.Context(), signed)
		return errors.Is(err, want)
	})
	p.expect(tb, signed, want)
}

var errDisk = errors.New("disk on fire")

// spyStore is the real store, with its reads counted and made to fail on demand.
type spyStore struct {
	*store.Store
	reads  atomic.Int64
	broken atomic.Bool
}

func (s *spyStore) Token(ctx context.Context, id string) (store.Token, error) {
	if s.reads.Add(1); s.broken.Load() {
		return store.Token{}, errDisk
	}
	return s.Store.Token(ctx, id)
}

func (s *spyStore) TokenRevision(ctx context.Context) (string, error) {
	if s.reads.Add(1); s.broken.Load() {
		return "", errDisk
	}
	return s.Store.TokenRevision(ctx)
}

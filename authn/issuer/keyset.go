package issuer

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// Tokens that no known key has signed cause demandBurst fetches, and then one in each retryInterval.
	demandBurst   = 3
	retryInterval = 10 * time.Second
	// maxWait is how long a token waits for a fetch, which goes on without it.
	maxWait = 2 * time.Second
)

// keySet keeps one issuer's keys current. One goroutine does all of its fetching.
type keySet struct {
	source  source
	current atomic.Pointer[keyView]
	// start may be called often. close waits for the goroutine.
	start, close func()

	demands *rate.Limiter
	wake    chan struct{}
	mu      sync.Mutex
	// fetching is closed when the fetch that is due or under way ends. It is nil between fetches.
	fetching chan struct{}
}

// keyView is never changed once it is published.
type keyView struct {
	keys         []key
	trustedUntil time.Time
	// fresh is set if the latest fetch succeeded.
	fresh bool
}

func (v *keyView) trusted() []key {
	if time.Now().Before(v.trustedUntil) {
		return v.keys
	}
	return nil
}

func newKeySet(from source, fetch func(context.Context, source) ([]key, error), options Options) *keySet {
	s := &keySet{
		source: from, demands: rate.NewLimiter(rate.Every(retryInterval), demandBurst),
		wake: make(chan struct{}, 1), fetching: make(chan struct{}),
	}
	s.current.Store(&keyView{})
	ctx, cancel := context.WithCancel(context.Background())
	var once sync.Once
	var running sync.WaitGroup
	s.start = func() { once.Do(func() { running.Go(func() { s.run(ctx, fetch, options) }) }) }
	s.close = func() {
		once.Do(func() {})
		cancel()
		running.Wait()
	}
	return s
}

func (s *keySet) run(ctx context.Context, fetch func(context.Context, source) ([]key, error), options Options) {
	for failing := false; ; {
		keys, err := fetch(ctx, s.source)
		if ctx.Err() != nil {
			return
		}
		options.OnFetch(s.source.name, err == nil)
		if err != nil && !failing {
			options.Log.Warn("an issuer's keys cannot be fetched; those in hand are trusted until key_max_age", "issuer", s.source.name, "cause", err)
		} else if err == nil && failing {
			options.Log.Info("an issuer's keys can be fetched again", "issuer", s.source.name)
		}
		pause := s.source.refresh
		failing = err != nil
		if failing {
			pause = min(pause, retryInterval)
		}
		s.publish(keys, err == nil)
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		case <-time.After(pause):
		}
	}
}

// publish ends a fetch, and releases those who wait for it.
func (s *keySet) publish(keys []key, ok bool) {
	last := s.current.Load()
	next := &keyView{keys: last.keys, trustedUntil: last.trustedUntil}
	if ok {
		next = &keyView{keys: keys, trustedUntil: time.Now().Add(s.source.maxAge), fresh: true}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.Store(next)
	if s.fetching != nil {
		close(s.fetching)
		s.fetching = nil
	}
	select {
	case <-s.wake: // this fetch has answered the demand
	default:
	}
}

// trusts reports whether the issuer still publishes the key.
func (s *keySet) trusts(k key) bool {
	return slices.ContainsFunc(s.current.Load().trusted(), func(known key) bool { return known.fingerprint == k.fingerprint })
}

// find returns the key that signed a token. If none did, the issuer may have a new one.
func (s *keySet) find(ctx context.Context, signedBy func(key) bool) (key, error) {
	view := s.current.Load()
	keys := view.trusted()
	at := slices.IndexFunc(keys, signedBy)
	if at >= 0 {
		return keys[at], nil
	}
	answered := s.demand(ctx)
	if next := s.current.Load(); next != view {
		view, keys = next, next.trusted()
		at = slices.IndexFunc(keys, signedBy)
	}
	switch {
	case at >= 0:
		return keys[at], nil
	case answered && view.fresh:
		return key{}, errSignature
	}
	return key{}, ErrNoKeys
}

// demand asks for a fetch if the rate allows, and waits briefly. It reports false if it gave up waiting.
func (s *keySet) demand(ctx context.Context) bool {
	s.start()
	s.mu.Lock()
	if s.fetching == nil && s.demands.Allow() {
		s.fetching = make(chan struct{})
		s.wake <- struct{}{} // publish left it empty
	}
	fetching := s.fetching
	s.mu.Unlock()
	if fetching == nil {
		return true
	}
	select {
	case <-fetching:
		return true
	case <-ctx.Done():
	case <-time.After(maxWait):
	}
	return false
}

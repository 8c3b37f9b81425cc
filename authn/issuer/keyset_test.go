package issuer

import (
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/config"
)

func TestUnknownKeysCannotFloodTheProviderOrBlockARotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, next := newSigner("old"), newSigner("next")
		b := newBench(t, map[string][]signer{"a": {old}})
		b.want(t, "the first", old.sign(nil, nil), nil)
		for i := range 120 {
			var callers sync.WaitGroup
			for j := range 3 {
				callers.Go(func() { b.want(t, "unknown", next.sign(nil, fields{"kid": strconv.Itoa(3*i + j)}), errSignature) })
			}
			callers.Wait()
			time.Sleep(500 * time.Millisecond)
		}
		b.locked(func() {
			if most := 1 + demandBurst + int(time.Minute/retryInterval); b.fetches > most {
				t.Errorf("%d fetches in a minute, want at most %d", b.fetches, most)
			}
			b.published["a"] = []signer{old, next}
		})
		time.Sleep(retryInterval)
		b.want(t, "the new key", next.sign(nil, nil), nil)
	})
}

func TestAHangingProviderDelaysOnlyTokensWithoutAKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, other := newSigner("a"), newSigner("b")
		b := newBench(t, map[string][]signer{"a": {a}, "b": {other}})
		b.Prefetch()
		synctest.Wait()
		b.locked(func() { b.delay = fetchTimeout })
		start := time.Now()
		var stranger sync.WaitGroup
		stranger.Go(func() { b.want(t, "unknown", newSigner("x").sign(nil, nil), ErrNoKeys) })
		synctest.Wait()
		for _, signed := range []string{"own", a.sign(nil, nil), other.sign(fields{"iss": "b"}, nil)} {
			b.want(t, "known", signed, nil)
		}
		others := time.Since(start)
		if stranger.Wait(); others != 0 || time.Since(start) != maxWait {
			t.Errorf("others waited %v and the stranger %v", others, time.Since(start))
		}
	})
}

func TestAKeyIsTrustedOnlyWhileItIsPublished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, next := newSigner("same"), newSigner("same")
		b := newBench(t, map[string][]signer{"a": {old}})
		cached, current := old.sign(nil, nil), next.sign(nil, nil)
		b.want(t, "before", cached, nil)
		b.locked(func() { b.published["a"] = []signer{next} })
		time.Sleep(5*time.Minute + time.Second)
		b.want(t, "withdrawn", cached, errSignature)

		b.locked(func() { b.failure = errors.New("down") })
		time.Sleep(59 * time.Minute)
		b.want(t, "within key_max_age", current, nil)
		time.Sleep(time.Minute)
		b.want(t, "past key_max_age", current, ErrNoKeys)
		b.locked(func() { b.failure = nil })
		time.Sleep(retryInterval + time.Second)
		b.want(t, "recovered", current, nil)
	})
}

func TestAReloadBindsATokenThatWaitsForKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newSigner("k")
		b := newBench(t, map[string][]signer{"a": {a}})
		b.delay = time.Second
		var caller sync.WaitGroup
		caller.Go(func() { b.want(t, "waiting", a.sign(nil, nil), errNoRule) })
		synctest.Wait()
		ruleless := settings("a")
		ruleless.Agents = nil
		b.Configure(map[string]*config.Issuer{"a": ruleless})
		caller.Wait()
	})
}

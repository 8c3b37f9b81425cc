package audit

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/test/testkit"
)

// keeper keeps heads in memory, and hangs on request.
type keeper struct {
	hangs atomic.Bool
	calls atomic.Int64
	mu    sync.Mutex
	kept  map[string]Head
}

func (k *keeper) KeepHead(ctx context.Context, h Head) error {
	if k.calls.Add(1); k.hangs.Load() {
		<-ctx.Done()
		return ctx.Err()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.kept == nil {
		k.kept = map[string]Head{}
	}
	k.kept[h.Chain] = h
	return nil
}

func (k *keeper) heads() []Head {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Values(k.kept))
}

func TestAHeadShowsEveryCutOfTheTail(t *testing.T) {
	dir, k := t.TempDir(), new(keeper)
	writeChain(t, dir, Options{KeepHead: k.KeepHead}, Record{Decision: Deny}, Record{Decision: Hold})
	path := filesIn(t, dir)[0]
	whole := readFile(t, path)
	if summary, err := Verify(dir, testKey, k.heads()...); err != nil || summary.Headless != nil {
		t.Fatalf("%+v, %v", summary, err)
	}
	for size := range len(whole) {
		writeFile(t, path, whole[:size])
		want := path + []string{":1", ":2"}[strings.Count(whole[:size], "\n")] + ": the chain's tail was cut"
		if _, err := Verify(dir, testKey, k.heads()...); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("cut to %d bytes: got %v, want %s", size, err, want)
		}
	}
}

func TestAHeadCannotBeEditedToMatch(t *testing.T) {
	dir, k := t.TempDir(), new(keeper)
	writeChain(t, dir, Options{KeepHead: k.KeepHead}, numbered(2)...)
	first := listed(t, dir, Filter{})[0]
	for name, edit := range map[string]func(*Head){
		"place":     func(h *Head) { h.Seq, h.MAC = first.Seq, first.MAC },
		"time":      func(h *Head) { h.Time = h.Time.Add(-day) },
		"chain":     func(h *Head) { h.Chain += "X" },
		"directory": func(h *Head) { h.Directory = "elsewhere" },
	} {
		h := k.heads()[0]
		edit(&h)
		if _, err := Verify(dir, testKey, h); err == nil || !strings.Contains(err.Error(), "does not match its signature") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAHeadShowsAChainThatWasRewrittenWithTheKey(t *testing.T) {
	dir, k := t.TempDir(), new(keeper)
	writeChain(t, dir, Options{KeepHead: k.KeepHead}, call("true"))
	s, err := newChainer(testKey)
	testkit.Must(t, err)
	line := listed(t, dir, Filter{})[0].Line
	covered, h := []byte(strings.Replace(string(line[:len(line)-macTail]), "true", "false", 1)), new(head)
	s.advance(h, covered)
	writeFile(t, filesIn(t, dir)[0], string(appendMAC(covered, h))+"\n")
	if summary := wantLog(t, dir, "false"); len(summary.Headless) != 1 {
		t.Errorf("%+v", summary)
	}
	if _, err := Verify(dir, testKey, k.heads()...); !errors.Is(err, errRewritten) {
		t.Error(err)
	}
}

func TestTheHeadIsKeptOnceASecondAndNeverAheadOfTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, k, d := t.TempDir(), new(keeper), new(testDisk)
		l := openOn(t, d, dir, Options{KeepHead: k.KeepHead})
		for i := range 300 {
			d.syncFails.Store(i >= 100 && i < 150)
			_ = l.Append(call("a"))
			pass(10 * time.Millisecond)
			if _, err := Verify(dir, testKey, k.heads()...); err != nil { // as if it had been killed now
				t.Fatal(err)
			}
		}
		pass(time.Minute)
		if calls, h := k.calls.Load(), k.heads()[0]; calls > 4 || h.Seq != 301 {
			t.Errorf("%d calls left %+v", calls, h)
		}
	})
}

func TestAHangingKeeperStopsNoRecordAndGetsEveryChainLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, k := t.TempDir(), new(keeper)
		var failing atomic.Bool
		k.hangs.Store(true)
		l := openOn(t, new(testDisk), dir, Options{KeepHead: k.KeepHead, OnHeads: func(err error) { failing.Store(err != nil) }})
		testkit.Must(t, l.Commit(call("lost")))
		pass(2 * time.Second)
		lost := listed(t, dir, Filter{})[0].Chain
		testkit.Must(t, os.Remove(filesIn(t, dir)[0]))
		pass(10 * time.Second)
		start := time.Now()
		if testkit.Must(t, l.Commit(call("after"))); time.Since(start) > 0 || !failing.Load() {
			t.Errorf("Commit took %v, and failing is %v", time.Since(start), failing.Load())
		}
		k.hangs.Store(false)
		pass(10 * time.Second)
		summary, err := Verify(dir, testKey, k.heads()...)
		if err == nil || !strings.Contains(err.Error(), lost+".*.jsonl: the whole chain was removed") || summary.Headless != nil || failing.Load() {
			t.Errorf("%+v, %v", summary, err)
		}
	})
}

func TestADirectoryAnswersOnlyForItsOwnHeads(t *testing.T) {
	here, there, k := t.TempDir(), t.TempDir(), new(keeper)
	writeChain(t, here, Options{KeepHead: k.KeepHead, Directory: "here"}, call("a"))
	writeChain(t, here, Options{KeepHead: k.KeepHead, Directory: "here"}, call("b"))
	writeChain(t, there, Options{KeepHead: k.KeepHead, Directory: "there"}, call("c"))
	for _, name := range []string{"renamed", "here"} { // The second time, no chain is left to go by.
		testkit.Must(t, os.Remove(filesIn(t, here)[0]))
		if own, others, err := HeadsOf(here, name, k.heads()); err != nil || len(own) != 2 || len(others) != 1 {
			t.Errorf("as %s: %+v and %+v, %v", name, own, others, err)
		}
	}
}

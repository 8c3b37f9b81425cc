package audit

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/disk"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/testkit"
)

func TestALastingFloodGetsAMinutesWorthOfShortRecordsAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := openOn(t, new(testDisk), dir, Options{UnauthenticatedPerSecond: 1})
		for range 2 {
			for range 100 {
				testkit.Must(t, appendCall(l, Record{Decision: Deny, Route: strings.Repeat("/long", 1000)}))
				time.Sleep(time.Second)
			}
			time.Sleep(time.Hour - 100*time.Second)
		}
		testkit.Must(t, l.Close())
		own, counted := 0, 0
		for _, entry := range listed(t, dir, Filter{Decision: Deny}) {
			if counted += entry.Count; entry.Count == 0 {
				own++
			}
			if len(entry.Route) > maxName+len(ellipsis) {
				t.Fatalf("a stranger's route takes %d bytes", len(entry.Route))
			}
		}
		if own != 120 || counted != 80 {
			t.Errorf("%d refusals have a record, and %d are counted", own, counted)
		}
	})
}

func appendCall(l *Log, records ...Record) error {
	_, err := l.AppendCall(records...)
	return err
}

func refusalOf(agent string, status int) Record {
	r := call("refused")
	r.Principal.AgentID, r.Decision, r.Phase, r.Reason, r.Status = agent, Deny, "", "unmapped", status
	return r
}

// refusalsOf returns how many of an agent's refusals have a record of their own, and how many are counted.
func refusalsOf(t *testing.T, dir, agent string) (own, counted int) {
	t.Helper()
	for _, entry := range listed(t, dir, Filter{Agent: agent}) {
		if counted += entry.Count; entry.Count == 0 && entry.Decision != Allow {
			own++
		}
	}
	return own, counted
}

func sizeOf(t *testing.T, dir string) (size int64) {
	t.Helper()
	for _, path := range filesIn(t, dir) {
		info, err := os.Stat(path)
		testkit.Must(t, err)
		size += info.Size()
	}
	return size
}

func isPaused(l *Log, agent string) bool {
	wait, _ := l.Pause(agent)
	return wait > 0
}

func TestAnAgentPastAThousandRefusalsIsPausedForTheRestOfTheMinute(t *testing.T) {
	for _, decision := range []Decision{Deny, Hold} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			l := openOn(t, new(testDisk), dir, Options{})
			refusal := refusalOf("looper", 403)
			refusal.Decision = decision
			refuse := func(times int) {
				for range times {
					testkit.Must(t, appendCall(l, refusal))
				}
			}
			refuse(1000)
			pass(time.Minute)
			refuse(1000)
			pass(20 * time.Second)
			if isPaused(l, "looper") {
				t.Error("a thousand refusals a minute paused the agent")
			}
			refuse(501)
			if wait, why := l.Pause("looper"); wait != 40*time.Second || !strings.Contains(why, "1,000") {
				t.Errorf("paused for %v, because %s", wait, why)
			}
			byOperator := refusal
			byOperator.Operator = "ada"
			testkit.Must(t, errors.Join(appendCall(l, refusalOf("other", 403)), appendCall(l, byOperator)))
			pass(40 * time.Second)
			if isPaused(l, "looper") || isPaused(l, "other") {
				t.Error("an agent is paused after the minute")
			}
			refuse(1)
			pass(time.Second)
			if own, counted := refusalsOf(t, dir, "looper"); own != 2003 || counted != 500 {
				t.Errorf("%d refusals have a record, and %d are counted", own, counted)
			}
			if own, counted := refusalsOf(t, dir, "other"); own != 1 || counted != 0 {
				t.Errorf("of the other agent's, %d have a record, and %d are counted", own, counted)
			}
		})
	}
}

func TestRefusalsAreMeasuredAsTheyLieOnDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := openOn(t, new(testDisk), dir, Options{})
		item := refusalOf("looper", 403)
		item.Parameters = []byte(`{"a":"` + strings.Repeat("\x7f", 4000) + `"}`)
		batch := slices.Repeat([]Record{item}, 25)
		for sent := 0; !isPaused(l, "looper") && sent < 1000; sent++ {
			testkit.Must(t, appendCall(l, batch...))
			synctest.Wait()
		}
		testkit.Must(t, errors.Join(appendCall(l, batch...), l.Close()))
		if size := sizeOf(t, dir); size < 8<<20 || size > 9<<20 {
			t.Errorf("the agent was paused after %d bytes", size)
		}
		if _, counted := refusalsOf(t, dir, "looper"); counted != len(batch) {
			t.Errorf("%d items are counted", counted)
		}
	})
}

func TestFaultsAreCountedButPauseNobody(t *testing.T) {
	dir := t.TempDir()
	l := openOn(t, new(testDisk), dir, Options{})
	for range 1100 {
		testkit.Must(t, appendCall(l, refusalOf("patient", 502)))
	}
	if isPaused(l, "patient") {
		t.Error("the site's faults paused the agent")
	}
	testkit.Must(t, l.Close())
	if own, counted := refusalsOf(t, dir, "patient"); own != 1001 || counted != 99 {
		t.Errorf("%d refusals have a record, and %d are counted", own, counted)
	}
}

// lowDisk is a disk of 64 MiB that has just become low, until it is told otherwise.
func lowDisk() (Options, *atomic.Int64) {
	var free atomic.Int64
	free.Store(16<<20 - 1)
	return Options{Space: func(string) disk.Space { return disk.Space{Total: 64 << 20, Free: free.Load()} }}, &free
}

func TestOnALowDiskALoopOfRefusalsTakesLessAndLessRoom(t *testing.T) {
	for name, refusal := range map[string]Record{"looper": refusalOf("looper", 403), "": {Decision: Deny, Status: 401}} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			options, free := lowDisk()
			l := openOn(t, new(testDisk), dir, options)
			// The loop stays within the limits of a minute, so only the lack of room can stop it.
			sent := 0
			loop := func(seconds int) (written int64) {
				before := sizeOf(t, dir)
				for range seconds {
					for range 15 {
						testkit.Must(t, appendCall(l, refusal))
						sent++
					}
					pass(time.Second)
				}
				return sizeOf(t, dir) - before
			}
			if first, second, third := loop(1000), loop(1000), loop(2000); first > 512<<10 || second > 32<<10 || third > 32<<10 {
				t.Errorf("%q wrote %d bytes, then %d, and then %d in twice the time", name, first, second, third)
			}
			if counted, err := l.AppendCall(refusalOf("other", 403)); counted || err != nil || isPaused(l, "looper") {
				t.Errorf("another agent's refusal is only counted (%t, %v), or the looping one is paused", counted, err)
			}
			free.Store(32 << 20)
			pass(time.Second)
			if own, counted := refusalsOf(t, dir, ""); own+counted != sent+1 {
				t.Errorf("of %d refusals, %d have a record, and %d are counted", sent+1, own, counted)
			}
			if counted, err := l.AppendCall(refusalOf("looper", 403)); counted || err != nil {
				t.Errorf("with room again, a refusal is only counted (%t, %v)", counted, err)
			}
		})
	}
}

func TestALoopOfAllowedCallsIsSlowedOnlyOnALowDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options, free := lowDisk()
		free.Store(32 << 20)
		l := openOn(t, new(testDisk), t.TempDir(), options)
		loop := func() (passed int) {
			for ; passed < 10_000 && !isPaused(l, "writer"); passed++ {
				testkit.Must(t, appendCall(l, call("read")))
				synctest.Wait()
			}
			return passed
		}
		roomy := loop()
		free.Store(12 << 20)
		pass(time.Second)
		share := loop()
		if _, why := l.Pause("writer"); !strings.Contains(why, "nearly full") || isPaused(l, "other") {
			t.Errorf("paused because %s, or not alone", why)
		}
		pass(time.Minute)
		if trickle := loop(); roomy != 10_000 || share < 5000 || share == 10_000 || trickle == 0 || trickle > 10 {
			t.Errorf("%d calls passed with room, %d more without, and %d in the next minute", roomy, share, trickle)
		}
		// A large call is paid for in full, however long that takes.
		pass(2 * time.Minute)
		testkit.Must(t, appendCall(l, slices.Repeat([]Record{call("item")}, 25)...))
		if pass(5 * time.Minute); !isPaused(l, "writer") {
			t.Error("a batch was paid for as one call")
		}
		free.Store(8 << 20)
		if pass(30 * time.Minute); !isPaused(l, "writer") {
			t.Error("the agent may go on to take the last of the disk")
		}
		free.Store(32 << 20)
		if pass(time.Second); isPaused(l, "writer") {
			t.Error("the agent is paused although there is room again")
		}
	})
}

func TestEscapesDoNotMakeARecordLargerThanItsLimits(t *testing.T) {
	for _, unit := range []string{"a", "\x7f", "\x01", `"`, "\u0085", "\u202e"} {
		text, dir := strings.Repeat(unit, 5000), t.TempDir()
		r := refusalOf("looper", 403)
		r.Route, r.Detail = text, text
		r.Parameters, _ = Redact(map[string]jsontext.Value{"content": rawjson.Quote(text)}, nil, 4096)
		writeChain(t, dir, Options{}, r)
		if size := sizeOf(t, dir); size < 4096 || size > 2*maxText+4096+600 {
			t.Errorf("a record full of %q takes %d bytes", unit, size)
		}
	}
}

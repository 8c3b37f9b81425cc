package audit

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/test/testkit"
)

const day = 24 * time.Hour

func chainFiles(t testing.TB, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*"+Suffix))
	testkit.Must(t, err)
	return paths
}

// clock is moved by hand, so that days pass without their ticks.
type clock struct {
	keeper
	elapsed time.Duration
}

func (c *clock) options() Options {
	return Options{KeepHead: c.KeepHead, RotateSize: 1, Now: func() time.Time {
		c.mu.Lock()
		defer c.mu.Unlock()
		return time.Date(2000, 1, 1, 0, 0, 0, 1234, time.UTC).Add(c.elapsed)
	}}
}

func (c *clock) move(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.elapsed += by
}

// fiveDays writes a chain of five files, a day apart, and returns a fresh log on the sixth day.
func fiveDays(t *testing.T) (dir string, c *clock, l *Log) {
	t.Helper()
	dir, c = t.TempDir(), new(clock)
	l = openOn(t, new(testDisk), dir, c.options())
	for _, r := range numbered(5) {
		testkit.Must(t, l.Commit(r))
		c.move(day)
	}
	testkit.Must(t, l.Close())
	return dir, c, openOn(t, new(testDisk), dir, c.options())
}

func expire(t *testing.T, l *Log, keep time.Duration, files int) {
	t.Helper()
	if expired, err := l.Expire(l.opts.Now(), keep); err != nil || len(expired.Files) != files {
		t.Fatalf("expired %+v, %v; want %d files", expired, err, files)
	}
	testkit.Must(t, l.Commit())
}

func TestAChainGoesOnInANewFileBySizeAndByAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := openOn(t, new(testDisk), dir, Options{RotateSize: 1000, RotateAge: time.Minute})
		for i, want := range []int{1, 1, 2, 3, 3} {
			if i == 3 {
				pass(2 * time.Minute)
			}
			testkit.Must(t, l.Commit(numbered(5)[i]))
			if got := len(filesIn(t, dir)); got != want {
				t.Fatalf("%d files after record %d, want %d", got, i+1, want)
			}
		}
		if summary := wantLog(t, dir, "r1", "r2", "r3", "r4", "r5"); summary.Chains != 1 {
			t.Errorf("%+v", summary)
		}
	})
}

func TestRetentionRemovesOldFilesAndTheRestVerifies(t *testing.T) {
	dir, c, l := fiveDays(t)
	expire(t, l, 10*day, 0)
	expire(t, l, 3*day+time.Hour, 2)
	wantLog(t, dir, "r3", "r4", "r5", "audit.expire")
	expire(t, l, time.Hour, 3)
	summary, err := Verify(dir, testKey, c.heads()...)
	if names, _ := marks(dir); err != nil || summary.Chains != 1 || summary.Expired.Day() != 5 || len(names) != 1 {
		t.Errorf("%+v, %v, with the marks %q", summary, err, names)
	}
}

func TestRemovalByAnyoneElseIsNotTakenForRetention(t *testing.T) {
	remove := func(t *testing.T, paths ...string) {
		for _, path := range paths {
			testkit.Must(t, os.Remove(path))
		}
	}
	for _, row := range []struct {
		name   string
		change func(t *testing.T, l *Log, files []string, mark string)
		cause  string
	}{
		{"the oldest that was kept", func(t *testing.T, _ *Log, f []string, _ string) { remove(t, f[0]) }, "000004.jsonl:1: the chain begins with record 4"},
		{"one in the middle", func(t *testing.T, _ *Log, f []string, _ string) { remove(t, f[1]) }, "000005.jsonl:1: record 5 is where 4 should be"},
		{"the last", func(t *testing.T, _ *Log, f []string, _ string) { remove(t, f[2]) }, "000004.jsonl:2: the chain's tail was cut"},
		{"all", func(t *testing.T, _ *Log, f []string, _ string) { remove(t, f[:3]...) }, "the whole chain was removed"},
		{"the mark", func(t *testing.T, _ *Log, _ []string, mark string) { remove(t, mark) }, "not by retention"},
		{"with a later mark", func(t *testing.T, _ *Log, f []string, mark string) {
			remove(t, f[0])
			writeFile(t, strings.Replace(mark, "v1.20000102", "v1.20000103", 1), "")
		}, "it was forged"},
		{"with an earlier prev_time", func(t *testing.T, _ *Log, f []string, _ string) {
			remove(t, f[0])
			writeFile(t, f[1], strings.Replace(readFile(t, f[1]), `"prev_time":"2000`, `"prev_time":"1999`, 1))
		}, "000004.jsonl:1: the record does not match its MAC"},
		{"made to look old", func(t *testing.T, l *Log, f []string, _ string) {
			writeFile(t, f[0], strings.Replace(readFile(t, f[0]), `"time":"2000`, `"time":"1999`, 1))
			expire(t, l, 3*day+time.Hour, 1)
		}, "not by retention"},
	} {
		t.Run(row.name, func(t *testing.T) {
			dir, c, l := fiveDays(t)
			expire(t, l, 3*day+time.Hour, 2)
			names, err := marks(dir)
			testkit.Must(t, err)
			row.change(t, l, chainFiles(t, dir), filepath.Join(dir, names[0]))
			if _, err := Verify(dir, testKey, c.heads()...); err == nil || !strings.Contains(err.Error(), row.cause) {
				t.Errorf("got %v, want %q", err, row.cause)
			}
		})
	}
}

func TestACrashInTheMiddleOfRetentionIsNoFault(t *testing.T) {
	dir, c, l := fiveDays(t)
	second := chainFiles(t, dir)[1]
	text := readFile(t, second)
	expire(t, l, 2*day+time.Hour, 3)
	writeFile(t, second, text)
	_, err := Verify(dir, testKey, c.heads()...)
	testkit.Must(t, err)
	expire(t, l, 2*day+time.Hour, 1)
}

func TestRetentionLeavesTheOpenFile(t *testing.T) {
	dir, c := t.TempDir(), new(clock)
	opts := c.options()
	opts.RotateSize = 0
	l := openOn(t, new(testDisk), dir, opts)
	testkit.Must(t, l.Commit(call("a")))
	c.move(2 * time.Hour)
	expire(t, l, time.Hour, 0)
	wantLog(t, dir, "a")
}

func TestVerifyRaisesNoAlarmWhileTheLogRotatesAndExpires(t *testing.T) {
	dir, c := t.TempDir(), new(clock)
	l := openOn(t, new(testDisk), dir, c.options())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 100 {
			c.move(time.Hour)
			err := l.Commit(call("a"))
			if _, expireErr := l.Expire(l.opts.Now(), 3*time.Hour); err != nil || expireErr != nil {
				t.Error(err, expireErr)
			}
		}
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		if _, err := Verify(dir, testKey, c.heads()...); err != nil {
			t.Error(err)
		}
	}
}

func TestAnyHistoryVerifiesAndTheLossOfAnyKeptFileShows(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		dir, c := t.TempDir(), new(clock)
		logs := []*Log{openOn(t, new(testDisk), dir, c.options()), openOn(t, new(testDisk), dir, c.options())}
		for range 30 {
			c.move(time.Duration(1+random.IntN(20)) * time.Hour)
			switch i := random.IntN(2); random.IntN(5) {
			case 0:
				testkit.Must(t, logs[i].Close())
				logs[i] = openOn(t, new(testDisk), dir, c.options())
			case 1:
				testkit.Must(t, logs[1-i].Commit()) // which closes its full file
				_, err := logs[i].Expire(logs[i].opts.Now(), 3*day)
				testkit.Must(t, errors.Join(err, logs[i].Commit()))
			default:
				testkit.Must(t, logs[i].Commit(call("a")))
			}
		}
		testkit.Must(t, errors.Join(logs[0].Close(), logs[1].Close()))
		summary, err := Verify(dir, testKey, c.heads()...)
		testkit.Must(t, err)
		for _, path := range chainFiles(t, dir) {
			last, _, err := lastWritten(path)
			testkit.Must(t, errors.Join(err, os.Rename(path, path+".away")))
			if _, err := Verify(dir, testKey, c.heads()...); err == nil && last.After(summary.Expired) {
				t.Errorf("seed %d: the loss of %s did not show", seed, path)
			}
			testkit.Must(t, os.Rename(path+".away", path))
		}
	}
}

package audit

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestFailingDiskRefusesCallsKeepsTheBufferAndRecovers(t *testing.T) {
	for _, row := range []struct {
		name  string
		set   func(d *testDisk, on bool)
		cause error
	}{
		{"disk full", func(d *testDisk, on bool) { d.full.Store(on) }, syscall.ENOSPC},
		{"fsync fails", func(d *testDisk, on bool) { d.syncFails.Store(on) }, syscall.EIO},
		{"truncation fails too", func(d *testDisk, on bool) { d.full.Store(on); d.truncateFails.Store(on) }, syscall.ENOSPC},
	} {
		for _, before := range [][]string{nil, {"before"}} {
			t.Run(fmt.Sprint(row.name, before), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var failures atomic.Int64
					dir, d := t.TempDir(), new(testDisk)
					l := openOn(t, d, dir, Options{OnFailure: func(error) { failures.Add(1) }})
					for _, id := range before {
						testkit.Must(t, l.Commit(call(id)))
					}
					row.set(d, true)
					testkit.Must(t, l.Append(call("buffered")))
					errs := []error{l.Commit(write("never ran", Running), write("never ran", Running))}
					pass(2 * time.Second)
					errs = append(errs, l.Err(), l.Append(write("outcome", Success)), l.Commit(write("refused", Running)))
					for _, err := range errs {
						if !errors.Is(err, row.cause) {
							t.Errorf("got %v, want %v", err, row.cause)
						}
					}
					if _, err := Verify(dir, testKey); err != nil {
						t.Errorf("during the failure: %v", err)
					}

					row.set(d, false)
					pass(time.Second)
					testkit.Must(t, l.Commit(call("after")))
					summary := wantLog(t, dir, slices.Concat(before, []string{"buffered", "outcome", "audit.resume", "after"})...)
					if summary.Chains != 1 || len(summary.Torn) > 0 || failures.Load() != 1 {
						t.Errorf("%+v, with %d failures reported", summary, failures.Load())
					}
				})
			})
		}
	}
}

func TestLosingTheFileRefusesACommitAndStartsANewChain(t *testing.T) {
	for _, row := range []struct {
		name     string
		damage   func(t *testing.T, dir, path string)
		survives []string
	}{
		{"file removed", func(t *testing.T, _, path string) { testkit.Must(t, os.Remove(path)) }, nil},
		{"directory removed", func(t *testing.T, dir, _ string) { testkit.Must(t, os.RemoveAll(dir)) }, nil},
		{"file emptied", func(t *testing.T, _, path string) { testkit.Must(t, os.Truncate(path, 0)) }, nil},
		{"file replaced by a copy", func(t *testing.T, _, path string) {
			writeFile(t, path+".new", readFile(t, path))
			testkit.Must(t, os.Rename(path+".new", path))
		}, []string{"before"}},
	} {
		t.Run(row.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				l := openOn(t, new(testDisk), dir, Options{})
				testkit.Must(t, l.Commit(call("before")))
				pass(time.Second)
				path := filesIn(t, dir)[0]
				row.damage(t, dir, path)
				testkit.Must(t, l.Append(call("buffered")))
				if l.Commit(write("never ran", Running)) == nil || l.Err() == nil {
					t.Fatal("the loss went unnoticed")
				}
				pass(time.Second)
				testkit.Must(t, l.Err())
				wantLog(t, dir, append(row.survives, "buffered", "audit.resume")...)
				if entries := listed(t, dir, Filter{}); !strings.Contains(entries[len(entries)-1].Detail, path) {
					t.Errorf("the lost file is not named: %s", entries[len(entries)-1].Line)
				}
			})
		})
	}
}

func TestIdleLogNoticesAMovedDirectoryAndGoesOnWhenItIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := openOn(t, new(testDisk), dir, Options{})
		testkit.Must(t, l.Commit(call("before")))
		testkit.Must(t, os.Rename(dir, dir+".away"))
		writeFile(t, dir, "")
		pass(time.Second)
		if err := l.Err(); !errors.Is(err, syscall.ENOTDIR) {
			t.Fatalf("Err is %v", err)
		}
		testkit.Must(t, os.Remove(dir))
		testkit.Must(t, os.Rename(dir+".away", dir))
		pass(time.Second)
		if summary := wantLog(t, dir, "before", "audit.resume"); summary.Chains != 1 || summary.Files != 2 {
			t.Errorf("%+v", summary)
		}
		if resume := listed(t, dir, Filter{})[1]; !strings.Contains(resume.Detail, filesIn(t, dir)[0]) {
			t.Errorf("the first cause is not given: %s", resume.Line)
		}
	})
}

func TestLongFailureDropsCallsButNotOutcomesOrCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, d := t.TempDir(), new(testDisk)
		d.full.Store(true)
		l := openOn(t, d, dir, Options{})
		big := call("big")
		big.Parameters = []byte(`{"a":"` + strings.Repeat("x", 60<<10) + `"}`)
		const sent = 2 * maxBacklog / (60 << 10)
		for i := range sent {
			_ = l.Append(big)
			if i%(sent/4) == 0 {
				pass(time.Second)
			}
		}
		if l.Append(write("outcome", Success)) == nil {
			t.Error("a full log reported no error")
		}
		testkit.Must(t, appendCall(l, Record{Decision: Deny}))
		d.full.Store(false)
		pass(2 * time.Second)

		entries := listed(t, dir, Filter{})
		kept := len(entries) - 3
		if kept > sent/2+1 || entries[kept].RequestID != "outcome" || entries[kept+2].Count != 1 ||
			!strings.HasPrefix(entries[kept+1].Detail, fmt.Sprint(sent-kept, " records were dropped")) {
			t.Errorf("kept %d of %d, then\n%s\n%s", kept, sent, entries[kept+1].Line, entries[kept+2].Line)
		}
	})
}

func TestCloseSavesWhatItCanAndReportsALoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, d := t.TempDir(), new(testDisk)
		l := openOn(t, d, dir, Options{})
		testkit.Must(t, l.Commit(call("removed")))
		testkit.Must(t, os.Remove(filesIn(t, dir)[0]))
		testkit.Must(t, l.Append(call("saved")))
		testkit.Must(t, l.Close())

		l = openOn(t, d, dir, Options{})
		d.full.Store(true)
		testkit.Must(t, l.Append(call("lost")))
		if err := l.Close(); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("Close returned %v", err)
		}
		wantLog(t, dir, "saved", "audit.resume")
	})
}

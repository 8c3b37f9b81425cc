package audit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestListMergesChainsByTimeAndFilters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, start := t.TempDir(), time.Now()
		logs := []*Log{openOn(t, new(testDisk), dir, Options{}), openOn(t, new(testDisk), dir, Options{})}
		records := numbered(5)
		records[1].Decision, records[2].Principal, records[3].Principal.AgentID = Deny, nil, "reader"
		for i, r := range records {
			testkit.Must(t, logs[i%2].Commit(r))
			pass(time.Second)
		}
		for filter, want := range map[Filter]string{
			{}:                                  "r1 r2 r3 r4 r5",
			{Agent: "writer"}:                   "r1 r2 r5",
			{Decision: Deny}:                    "r2",
			{Since: start.Add(3 * time.Second)}: "r4 r5",
			{Agent: "reader", Decision: Deny}:   "",
		} {
			if got := strings.Join(labels(listed(t, dir, filter)), " "); got != want {
				t.Errorf("%+v lists %q, want %q", filter, got, want)
			}
		}
	})
}

func TestListKeepsFewFilesOpenAmongThousandsOfChains(t *testing.T) {
	dir := t.TempDir()
	const chains = 2000
	for i := range chains {
		line := fmt.Sprintf(`{"schema_version":1,"time":%q}`+"\n", time.Unix(int64(chains-i), 0).UTC().Format(time.RFC3339))
		writeFile(t, filepath.Join(dir, fmt.Sprint(i, Suffix)), line+line)
	}
	openFiles := func() int { return len(filesIn(t, "/dev/fd")) }
	before, n := openFiles(), 0
	for e, err := range List(t.Context(), dir, Filter{}) {
		testkit.Must(t, err)
		if e.Time.Unix() != int64(n/2+1) || n%500 == 0 && openFiles() > before+2 {
			t.Fatalf("record %d is of %v, with %d more files open", n, e.Time, openFiles()-before)
		}
		n++
	}
	for range List(t.Context(), dir, Filter{}) {
		break
	}
	if n != 2*chains || openFiles() > before {
		t.Errorf("listed %d and left %d files open", n, openFiles()-before)
	}
}

func TestListReportsEachBadLineOnceAndGoesOn(t *testing.T) {
	dir := t.TempDir()
	writeChain(t, dir, Options{}, call("good"))
	path := filesIn(t, dir)[0]
	good := readFile(t, path)
	writeFile(t, path, "junk\n"+good+`{"schema_version":2}`+"\n"+good)
	var got []string
	for e, err := range List(t.Context(), dir, Filter{}) {
		if err != nil {
			e.RequestID = strings.TrimPrefix(err.Error(), path)
		}
		got = append(got, e.RequestID)
	}
	want := []string{":1: " + errNotARecord.Error(), "good", ":3: the record has schema_version 2; read it with a newer gateway", "good"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCancelledListDoesNotLookComplete(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range List(ctx, "testdata/v1", Filter{}) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("the list ended with %v", last)
	}
}

func TestFollowSeesNewRecordsNewChainsAndFinishedLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "not yet")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		seen := make(chan string, 10)
		go func() {
			for e, err := range Follow(ctx, dir, Filter{Decision: Allow}) {
				seen <- fmt.Sprint(e.RequestID, " ", err)
			}
		}()
		want := func(id string) {
			t.Helper()
			if pass(time.Second); len(seen) != 1 || <-seen != id+" <nil>" {
				t.Fatalf("did not see just %s", id)
			}
		}
		pass(time.Second)
		l := openOn(t, new(testDisk), dir, Options{})
		testkit.Must(t, l.Commit(call("first"), Record{Decision: Deny}))
		want("first")
		writeChain(t, dir, Options{}, call("new chain"))
		want("new chain")
		testkit.Must(t, l.Append(call("second")))
		want("second")

		path := filepath.Join(dir, "slow.jsonl")
		line := `{"schema_version":1,"decision":"allow","request_id":"slow"}` + "\n"
		writeFile(t, path, line[:20])
		pass(time.Second)
		writeFile(t, path, line)
		want("slow")
		testkit.Must(t, os.Remove(path))
		testkit.Must(t, l.Append(call("third")))
		want("third")
	})
}

package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/test/testkit"
)

// interleaved writes three chains whose records alternate, two to an instant, and some longer than a chunk.
func interleaved(t *testing.T, records int) (dir string, begin time.Time) {
	t.Helper()
	dir, begin = t.TempDir(), time.Now().Add(-time.Hour)
	var written atomic.Int64
	var logs [3]*Log
	for i := range logs {
		logs[i] = openOn(t, new(testDisk), dir, Options{Now: func() time.Time { return begin.Add(time.Duration(written.Load()/2) * time.Second) }})
	}
	for i := range records {
		r := call(fmt.Sprintf("%04d", i))
		r.Decision, r.Principal.AgentID = []Decision{Allow, Deny}[i%2], fmt.Sprint("agent", i%5)
		r.Parameters = jsontext.Value(`{"decision":"hold","time":"2001-01-01T00:00:00Z"}`)
		if i%40 == 0 {
			r.Parameters = jsontext.Value(`{"text":"` + strings.Repeat("x", maxParameters-20) + `"}`)
		}
		written.Store(int64(i))
		testkit.Must(t, logs[i%7%3].Append(r))
	}
	for _, l := range logs {
		testkit.Must(t, l.Close())
	}
	return dir, begin
}

func TestPagesHoldWhatListHoldsNewestFirst(t *testing.T) {
	dir, begin := interleaved(t, 200)
	for _, f := range []Filter{{}, {Agent: "agent3"}, {Decision: Deny}, {Decision: Hold}, {Since: begin.Add(70 * time.Second)}} {
		for _, limit := range []int{7, 1000} {
			var got []Record
			for page := (Page{}); ; {
				var err error
				page, err = Recent(t.Context(), dir, f, page.Older, limit)
				testkit.Must(t, err)
				if len(page.Records) > limit+1 || page.Unreadable > 0 {
					t.Fatalf("%+v: a page of %d has %d records, and %d unreadable", f, limit, len(page.Records), page.Unreadable)
				}
				if got = append(got, page.Records...); page.Older.IsZero() {
					break
				}
			}
			var ids []string
			for _, r := range got {
				ids = append(ids, r.RequestID)
			}
			if want := slices.Sorted(slices.Values(labels(listed(t, dir, f)))); !slices.Equal(slices.Sorted(slices.Values(ids)), want) ||
				!slices.IsSortedFunc(got, func(a, b Record) int { return b.Time.Compare(a.Time) }) {
				t.Errorf("%+v in pages of %d: got %v, want %v backwards", f, limit, ids, want)
			}
		}
	}
}

func TestRecentPassesOverDamageAndAnUnfinishedLine(t *testing.T) {
	dir := t.TempDir()
	const record = `{"schema_version":1,"time":"2020-01-01T00:00:0%dZ","decision":"allow"}`
	text := fmt.Sprintf(record+"\nnot a record\n\n"+record+"\n"+record, 1, 2, 3)
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "a.jsonl"), []byte(text), 0o600))
	page, err := Recent(t.Context(), dir, Filter{}, time.Time{}, 10)
	if err != nil || len(page.Records) != 2 || page.Records[0].Time.Second() != 2 || page.Unreadable != 2 {
		t.Errorf("got %+v, %v", page, err)
	}
}

func TestASearchStopsAtItsBoundAndCanGoOn(t *testing.T) {
	dir := t.TempDir()
	var text strings.Builder
	for i := range 12 {
		fmt.Fprintf(&text, `{"schema_version":1,"time":"2020-01-01T00:00:%02dZ","decision":%q,"detail":"%s"}`+"\n",
			i, []Decision{Hold, Allow}[min(i, 1)], strings.Repeat("x", maxLine-200))
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "a.jsonl"), []byte(text.String()), 0o600))
	first, err := Recent(t.Context(), dir, Filter{Decision: Hold}, time.Time{}, 10)
	testkit.Must(t, err)
	second, err := Recent(t.Context(), dir, Filter{Decision: Hold}, first.Older, 10)
	if err != nil || len(first.Records) != 0 || len(second.Records) != 1 || !second.Older.IsZero() {
		t.Errorf("found %d back to %v, then %d back to %v, %v", len(first.Records), first.Older, len(second.Records), second.Older, err)
	}
}

func TestReadOnVisitsEachRecordOnce(t *testing.T) {
	dir, _ := interleaved(t, 50)
	offsets, visits := map[string]int64{}, map[string]int{}
	for round := range 12 {
		if round == 10 {
			writeChain(t, dir, Options{}, call("late"))
		}
		left := 7
		ReadOn(t.Context(), dir, offsets, func(r Record) bool {
			visits[r.RequestID]++
			left--
			return left > 0
		})
	}
	for _, id := range labels(listed(t, dir, Filter{})) {
		if visits[id] != 1 {
			t.Errorf("%s was visited %d times", id, visits[id])
		}
	}
}

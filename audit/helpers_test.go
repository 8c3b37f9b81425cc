package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/test/testkit"
)

const sampleJWT = "eyJhbGciOiJFZERTQSJ9.eyJzdWIiOiJ3cml0ZXIifQ.c2lnbmF0dXJl"

var testKey = []byte("0123456789abcdef0123456789abcdef")

func call(id string) Record {
	return Record{
		RequestID: id, Decision: Allow, Phase: Success, Site: "blog", TokenID: "tok_5f2a9c", Door: REST,
		Principal: &Principal{AgentID: "writer", AuthSource: "agent_token", ActingUserID: 7},
		Method:    "GET", Route: "/wp/v2/posts/4", RequiredCapabilities: []string{"read"},
		Parameters: jsontext.Value(`{"context":"edit","status":"draft"}`), Status: 200, DurationMS: 12.5,
	}
}

func write(id string, phase Phase) Record {
	r := call(id)
	r.Method, r.Write, r.Phase = "POST", true, phase
	return r
}

// testDisk makes real files fail on request.
type testDisk struct {
	full, syncFails, truncateFails atomic.Bool
	syncs                          atomic.Int64
	syncTakes                      time.Duration
}

type diskFile struct {
	file
	disk *testDisk
}

func (d *testDisk) create(path string) (file, error) {
	f, err := createFile(path)
	return diskFile{f, d}, err
}

func (f diskFile) Write(p []byte) (int, error) {
	if f.disk.full.Load() {
		n, _ := f.file.Write(p[:len(p)*3/4])
		return n, syscall.ENOSPC
	}
	return f.file.Write(p)
}

func (f diskFile) Sync() error {
	f.disk.syncs.Add(1)
	time.Sleep(f.disk.syncTakes)
	if f.disk.syncFails.Load() {
		return syscall.EIO
	}
	return f.file.Sync()
}

func (f diskFile) Truncate(size int64) error {
	if f.disk.truncateFails.Load() {
		return syscall.EIO
	}
	return f.file.Truncate(size)
}

func openOn(t testing.TB, d *testDisk, dir string, opts Options) *Log {
	t.Helper()
	l, err := open(dir, testKey, opts, d.create)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func writeChain(t testing.TB, dir string, opts Options, records ...Record) {
	t.Helper()
	l, err := Open(dir, testKey, opts)
	testkit.Must(t, err)
	testkit.Must(t, l.Commit(records...))
	testkit.Must(t, l.Close())
}

// pass lets time go by on the fake clock of a synctest bubble.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func listed(t testing.TB, dir string, f Filter) (entries []Entry) {
	t.Helper()
	for e, err := range List(t.Context(), dir, f) {
		testkit.Must(t, err)
		entries = append(entries, e)
	}
	return entries
}

func labels(entries []Entry) (out []string) {
	for _, e := range entries {
		out = append(out, e.RequestID+e.Action)
	}
	return out
}

// wantLog asserts that dir verifies and holds just these request ids and actions.
func wantLog(t testing.TB, dir string, want ...string) Summary {
	t.Helper()
	summary, err := Verify(dir, testKey)
	testkit.Must(t, err)
	if got := labels(listed(t, dir, Filter{})); !slices.Equal(got, want) || summary.Records != len(want) {
		t.Fatalf("listed %q and verified %d, want %q", got, summary.Records, want)
	}
	return summary
}

func filesIn(t testing.TB, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*"))
	testkit.Must(t, err)
	return paths
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Clean(path))
	testkit.Must(t, err)
	return string(data)
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
}

func numbered(n int) (records []Record) {
	for i := range n {
		records = append(records, call(fmt.Sprint("r", i+1)))
	}
	return records
}

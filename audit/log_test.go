package audit

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/test/testkit"
)

func TestAppendReachesDiskWithinASecondAndOnClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := openOn(t, new(testDisk), dir, Options{})
		testkit.Must(t, l.Append(call("a")))
		pass(time.Second)
		wantLog(t, dir, "a")
		testkit.Must(t, l.Append(call("b")))
		testkit.Must(t, l.Close())
		wantLog(t, dir, "a", "b")
		for _, err := range []error{l.Append(call("c")), l.Commit(call("c")), appendCall(l, Record{Decision: Deny}), l.Err()} {
			if !errors.Is(err, errClosed) {
				t.Errorf("after Close: %v", err)
			}
		}
	})
}

func TestFilesAppearWithTheFirstRecordAndAreOwnerOnly(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state", "audit")
	writeChain(t, dir, Options{})
	if files := filesIn(t, dir); len(files) > 0 {
		t.Fatalf("a log without records left %q", files)
	}
	writeChain(t, dir, Options{}, call("a"))
	for path, want := range map[string]os.FileMode{dir: 0o700, filesIn(t, dir)[0]: 0o600} {
		info, err := os.Stat(path)
		testkit.Must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
}

func TestOpenRefusesAShortKeyAndAnUnusableDirectory(t *testing.T) {
	notDir := filepath.Join(t.TempDir(), "audit")
	writeFile(t, notDir, "")
	if _, err := Open(notDir, testKey, Options{}); err == nil || !strings.Contains(err.Error(), notDir) {
		t.Errorf("a file as the directory: %v", err)
	}
	if _, err := Open(t.TempDir(), nil, Options{}); err == nil || !strings.Contains(err.Error(), "at least 16") {
		t.Errorf("no key: %v", err)
	}
}

func TestCommitsShareAnFsyncThatAppendDoesNotWaitFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, d := t.TempDir(), &testDisk{syncTakes: time.Minute}
		l, start := openOn(t, d, dir, Options{}), time.Now()
		var wg sync.WaitGroup
		for range 50 {
			wg.Go(func() {
				if err := l.Commit(write("w", Running)); err != nil || time.Since(start) < d.syncTakes {
					t.Errorf("Commit returned %v after %v", err, time.Since(start))
				}
			})
		}
		synctest.Wait()
		testkit.Must(t, l.Append(call("a")))
		if time.Since(start) != 0 {
			t.Error("Append waited for the fsync")
		}
		wg.Wait()
		testkit.Must(t, l.Close())
		if n := d.syncs.Load(); n > 2 {
			t.Errorf("50 commits took %d fsyncs", n)
		}
		wantLog(t, dir, append(slices.Repeat([]string{"w"}, 50), "a")...)
	})
}

func TestUnauthenticatedFloodBecomesOneCountASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := openOn(t, new(testDisk), dir, Options{UnauthenticatedPerSecond: 2})
		known := call("known")
		known.Decision = Deny
		for second := range 2 {
			for range 100 + second {
				testkit.Must(t, appendCall(l, Record{RequestID: "u", Decision: Deny, Reason: "principal_unavailable", Status: 401}))
			}
			testkit.Must(t, appendCall(l, known))
			if second == 0 {
				pass(time.Second)
				wantLog(t, dir, "u", "u", "known", "")
			}
		}
		testkit.Must(t, l.Close())
		wantLog(t, dir, "u", "u", "known", "", "u", "u", "known", "")
		entries := listed(t, dir, Filter{Decision: Deny})
		if a, b := entries[3], entries[7]; a.Count != 98 || b.Count != 99 || a.Reason != "principal_unavailable" || a.Status != 401 {
			t.Errorf("summaries:\n%s\n%s", a.Line, b.Line)
		}
	})
}

func TestAnyTextInEveryFieldStaysOneBoundedPrintableLine(t *testing.T) {
	for name, text := range map[string]string{
		"line breaks":   "a\r\n{\"seq\":9}\n\u2028\u0085",
		"terminal":      "\x1b[2J\u009b2J\x7f\u202e\x00",
		"invalid UTF-8": "\xff\xfe\xc3",
		"huge":          strings.Repeat("\x7f", 1<<17),
		"JWT":           "/x?t=" + sampleJWT,
		"JWT at a cut":  strings.Repeat(" ", maxText-25) + sampleJWT,
	} {
		t.Run(name, func(t *testing.T) {
			r := Record{
				Principal: &Principal{AgentID: text, AuthSource: text}, DurationMS: math.NaN(),
				RequiredCapabilities: slices.Repeat([]string{text}, 100),
			}
			if !strings.Contains(text, jwtStart) {
				r.Parameters = jsontext.Value("{\n\"a\": \"" + text + "\"}")
			}
			for _, field := range reflect.ValueOf(&r).Elem().Fields() {
				if field.Kind() == reflect.String {
					field.SetString(text)
				}
			}
			dir := t.TempDir()
			writeChain(t, dir, Options{}, r)
			summary, err := Verify(dir, testKey)
			testkit.Must(t, err)
			line := string(listed(t, dir, Filter{})[0].Line)
			unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
			if summary.Records != 1 || strings.ContainsFunc(line, unprintable) || strings.Contains(line, jwtStart) {
				t.Errorf("%d records: %.500q", summary.Records, line)
			}
			if r.Principal.AgentID != text || r.RequiredCapabilities[0] != text || r.RequiredCapabilities[maxCapabilities] != text {
				t.Error("the caller's record was changed")
			}
		})
	}
}

func TestDocsNameEveryField(t *testing.T) {
	docs := readFile(t, "../docs/reference/audit.md")
	for _, typ := range []reflect.Type{reflect.TypeFor[Record](), reflect.TypeFor[Principal]()} {
		for field := range typ.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !strings.Contains(docs, "`"+name+"`") {
				t.Errorf("docs/reference/audit.md does not name %q", name)
			}
		}
	}
}

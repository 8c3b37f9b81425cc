package audit

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

func wantFault(t *testing.T, dir string, key []byte, place, cause string) {
	t.Helper()
	_, err := Verify(dir, key)
	if err == nil || !strings.Contains(err.Error(), place+": ") || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q at %s", err, cause, place)
	}
}

func TestVerifyNamesTheLineThatWasTamperedWith(t *testing.T) {
	other := t.TempDir()
	writeChain(t, other, Options{}, call("x"))
	for _, row := range []struct {
		name        string
		change      func(lines []string) []string
		line, cause string
	}{
		{"edited", func(l []string) []string { l[2] = strings.Replace(l[2], "allow", "deny", 1); return l }, "3", "edited"},
		{"first edited", func(l []string) []string { l[0] = strings.Replace(l[0], "GET", "PUT", 1); return l }, "1", "edited"},
		{"removed", func(l []string) []string { return slices.Delete(l, 1, 2) }, "2", "removed"},
		{"repeated", func(l []string) []string { return slices.Insert(l, 2, l[1]) }, "3", "inserted"},
		{"blank line", func(l []string) []string { return slices.Insert(l, 2, "\n") }, "3", "inserted"},
		{"another chain's", func(l []string) []string { return append(l, readFile(t, filesIn(t, other)[0])) }, "5", "inserted"},
		{"reordered", func(l []string) []string { l[1], l[2] = l[2], l[1]; return l }, "2", "reordered"},
		{"start cut", func(l []string) []string { return l[2:] }, "1", "start was removed"},
		{"CRLF", func(l []string) []string { l[0] = strings.Replace(l[0], "\n", "\r\n", 1); return l }, "1", "CRLF"},
		{"endless line", func(l []string) []string { return append(l, strings.Repeat("x", maxLine+1)) }, "5", "longer than any record"},
	} {
		t.Run(row.name, func(t *testing.T) {
			dir := t.TempDir()
			writeChain(t, dir, Options{}, numbered(4)...)
			path := filesIn(t, dir)[0]
			writeFile(t, path, strings.Join(row.change(slices.Collect(strings.Lines(readFile(t, path)))), ""))
			wantFault(t, dir, testKey, path+":"+row.line, row.cause)
		})
	}
}

func TestVerifyFindsAChangeToAnyByte(t *testing.T) {
	dir := t.TempDir()
	writeChain(t, dir, Options{}, Record{Decision: Deny}, Record{Decision: Hold})
	path := filesIn(t, dir)[0]
	original := readFile(t, path)
	for i := range len(original) - 1 {
		changed := []byte(original)
		changed[i] ^= 0x20
		writeFile(t, path, string(changed))
		if _, err := Verify(dir, testKey); err == nil {
			t.Fatalf("byte %d changed unnoticed: %q", i, changed)
		}
	}
}

func TestVerifyNamesARenamedOrCopiedFile(t *testing.T) {
	for name, rename := range map[string]func(string) string{
		"any name":      func(string) string { return "backup.jsonl" },
		"another chain": func(old string) string { return "X" + old },
		"more padding":  func(old string) string { return strings.Replace(old, ".0", ".00", 1) },
		"another place": func(old string) string { return strings.Replace(old, "01.jsonl", "03.jsonl", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeChain(t, dir, Options{}, numbered(2)...)
			path := filesIn(t, dir)[0]
			copied := filepath.Join(dir, rename(filepath.Base(path)))
			writeFile(t, copied, readFile(t, path))
			wantFault(t, dir, testKey, copied+":1", "copied")
			testkit.Must(t, os.Remove(path))
			wantFault(t, dir, testKey, copied+":1", "renamed")
		})
	}
}

func TestVerifyTellsAWrongKeyFromAnEdit(t *testing.T) {
	wantFault(t, "testdata/v1", []byte("another key, long enough"), filesIn(t, "testdata/v1")[0]+":1", "wrong key")
}

func TestVerifyFindsLossesAcrossTheFilesOfAChain(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	files := filesIn(t, dir)
	firstLine, _, _ := strings.Cut(readFile(t, files[0]), "\n")
	writeFile(t, files[0], firstLine+"\n")
	wantFault(t, dir, testKey, files[1]+":1", "removed")
	testkit.Must(t, os.Remove(files[0]))
	wantFault(t, dir, testKey, files[1]+":1", "start was removed")
}

func TestTornLastLineIsNotTampering(t *testing.T) {
	dir := t.TempDir()
	writeChain(t, dir, Options{}, numbered(2)...)
	path := filesIn(t, dir)[0]
	whole := readFile(t, path)
	for size, want := range map[int][]string{len(whole) - 1: {"r1"}, len(whole) - 99: {"r1"}, 9: nil, 0: nil} {
		writeFile(t, path, whole[:size])
		if summary := wantLog(t, dir, want...); !slices.Equal(summary.Torn, []string{path}) {
			t.Errorf("cut to %d bytes: %+v", size, summary)
		}
	}
}

// The sample is never regenerated: it stands for the logs that operators already have.
func TestFormatVersion1VerifiesAndLists(t *testing.T) {
	summary := wantLog(t, "testdata/v1", "read", "draft", "draft", "token.issue", "publish", "audit.resume")
	if summary.Chains != 2 || summary.Files != 3 {
		t.Errorf("%+v", summary)
	}
	denial := listed(t, "testdata/v1", Filter{Agent: "writer", Decision: Deny})[0]
	if denial.AbilityName != "acme/publish-post" || denial.Principal.ActingUserID != 7 || denial.Status != 403 {
		t.Errorf("%+v", denial.Record)
	}
}

func TestMACIsAsDocumented(t *testing.T) {
	dir := t.TempDir()
	writeChain(t, dir, Options{}, numbered(3)...)
	previous := make([]byte, 32)
	for _, e := range listed(t, dir, Filter{}) {
		mac := hmac.New(sha256.New, testKey)
		mac.Write(previous)
		mac.Write(e.Line[:len(e.Line)-74])
		if previous = mac.Sum(nil); hex.EncodeToString(previous) != e.MAC {
			t.Errorf("want MAC %x in %s", previous, e.Line)
		}
	}
}

package audit

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzRedactionHidesASecretAmidAnyValue(f *testing.F) {
	const secret = "s3cr3t-value-7f1c"
	f.Add("title", `"a"`, 64)
	f.Add("a", `{"b":["\ud83d\ude00",1e400,{"c":"`+strings.Repeat(`\u00e9`, 40)+`"}]}`, 100)
	f.Add("\xff", `{"open":`, 4096)
	f.Fuzz(func(t *testing.T, name, value string, limit int) {
		if strings.Contains(name+value, secret[:6]) {
			return
		}
		redacted, _ := Redact(map[string]jsontext.Value{
			name + "1": jsontext.Value(value),
			name + "2": jsontext.Value(`[` + value + `,{"apiKey":"` + secret + `"}]`),
			name + "3": jsontext.Value(`"` + sampleJWT + `"`),
		}, nil, limit)
		if !redacted.IsValid(lenient) || redacted.Kind() != '{' || len(redacted) > max(limit, minShare) ||
			bytes.Contains(redacted, []byte(secret)) || bytes.Contains(redacted, []byte(sampleJWT)) && !strings.Contains(name+value, sampleJWT) {
			t.Errorf("got %s", redacted)
		}
	})
}

// An input is an edit to a genuine file, and to its name.
func FuzzAnEditedLogVerifiesOnlyWithGenuineRecords(f *testing.F) {
	source := f.TempDir()
	writeChain(f, source, Options{}, numbered(3)...)
	path := filesIn(f, source)[0]
	genuine, name := readFile(f, path), filepath.Base(path)
	f.Add(uint16(0), uint16(0), "", "")
	f.Add(uint16(30), uint16(1), "\n", "")
	f.Add(uint16(len(genuine)), uint16(0), `{"seq":4}`+"\n", "1")
	f.Fuzz(func(t *testing.T, at, removed uint16, inserted, namePrefix string) {
		if len(namePrefix) > 100 || strings.ContainsAny(namePrefix, "/\x00") {
			return
		}
		dir, from := t.TempDir(), min(int(at), len(genuine))
		writeFile(t, filepath.Join(dir, namePrefix+name), genuine[:from]+inserted+genuine[min(from+int(removed), len(genuine)):])
		_, faults := Verify(dir, testKey)
		var seen []byte
		for entry, err := range List(t.Context(), dir, Filter{}) {
			if err == nil {
				seen = append(append(seen, bytes.TrimSuffix(entry.Line, []byte("\n"))...), '\n')
			}
		}
		if faults == nil && !strings.HasPrefix(genuine, string(seen)) {
			t.Errorf("the log verifies, and lists\n%s", seen)
		}
	})
}

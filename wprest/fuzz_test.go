package wprest_test

import (
	"errors"
	"net/http"
	"slices"
	"testing"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/wprest"
)

func FuzzAnyRequest(f *testing.F) {
	for _, row := range acceptedForms {
		f.Add(row.sent.line, row.sent.header, row.sent.body)
	}
	f.Fuzz(func(t *testing.T, line, header, body string) { checkRoundTrip(t, sent{line, header, body}) })
}

func FuzzPairs(f *testing.F) {
	f.Add("a[]=1&a[7][b]=%C3%A9&a[]=+&input[x]=&_embed")
	f.Fuzz(func(t *testing.T, pairs string) {
		checkRoundTrip(t, sent{line: "GET " + posts + "?" + pairs})
		checkRoundTrip(t, sent{"PUT " + posts, formType, pairs})
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a":{"0":"x","1":["\u00e9"]},"b.c":[],"input":{"d":null},"_embed":1e400,"":"x"}`)
	f.Fuzz(func(t *testing.T, body string) {
		checkRoundTrip(t, sent{"POST " + posts, jsonType, body})
		checkRoundTrip(t, sent{"DELETE " + posts, jsonType, body})
	})
}

func FuzzUploads(f *testing.F) {
	f.Add(`name="file"; filename="a b.png"`, `name="meta[k]"`, "--b\r\n", "alt=x")
	f.Add(`name="f[]"; filename*=UTF-8''%C3%A9%22.png`, `name="f[]"; filename=b`, "", "")
	f.Fuzz(func(t *testing.T, first, second, content, query string) {
		checkRoundTrip(t, sent{"POST " + posts + "?" + query, multipartType, parts(first, content, second, content)})
		checkRoundTrip(t, sent{"POST " + posts + "?" + query, "Content-Disposition: attachment; " + first, content})
	})
}

func FuzzBatches(f *testing.F) {
	f.Add(`{"path":"/a/%7e?x[]=1","body":{"y":{}}},{"method":"DELETE","path":"/b?force=1&_envelope"}`)
	f.Fuzz(func(t *testing.T, requests string) {
		batch, err := sent{"POST /wp-json/batch/v1", jsonType, `{"requests":[` + requests + `]}`}.read(t, roomy())
		if err != nil {
			return
		}
		items, err := batch.Items(roomy())
		if err != nil {
			return
		}
		written, err := batch.WithItems(items).Request(t.Context(), endpoint, true)
		testkit.Must(t, err)
		again, err := readBack(t, written).Items(roomy())
		testkit.Must(t, err)
		if !slices.EqualFunc(items, again, func(a, b *wprest.Call) bool { return describe(a) == describe(b) }) {
			t.Errorf("%s came back as %s", describe(batch.WithItems(items)), describe(batch.WithItems(again)))
		}
	})
}

// checkRoundTrip holds that reading what was written gives the same call.
func checkRoundTrip(t *testing.T, s sent) {
	r, err := s.request()
	if err != nil {
		return
	}
	call, err := wprest.Read(r, roomy())
	if err != nil {
		checkIsARefusal(t, err)
		return
	}
	defer call.Close()
	written, err := call.Request(t.Context(), endpoint, false)
	if err != nil {
		checkIsARefusal(t, err)
		return
	}
	if call.Method == http.MethodHead {
		call.Method = http.MethodGet
	}
	again := readBack(t, written)
	sameFile := func(a, b wprest.File) bool { return a.Type == b.Type && a.MD5 == b.MD5 && a.SHA256 == b.SHA256 }
	if describe(again) != describe(call) || again.Envelope || !slices.EqualFunc(call.Files, again.Files, sameFile) {
		t.Errorf("%q\nwas read as  %q\ncame back as %q", s, describe(call), describe(again))
	}
}

// readBack has room for what writing adds: its own pairs, escapes, and a batch's levels.
func readBack(t *testing.T, written *http.Request) *wprest.Call {
	call, err := wprest.Read(written, wprest.Limits{Body: 8 << 20, Upload: 8 << 20, Depth: 70, Pairs: 1000})
	if err != nil {
		t.Fatalf("reading %s: %v", written.URL, err)
	}
	t.Cleanup(call.Close)
	return call
}

func checkIsARefusal(t *testing.T, err error) {
	kinds := []error{wprest.ErrAmbiguous, wprest.ErrInvalid, wprest.ErrTooLarge, wprest.ErrNotREST}
	if !slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) {
		t.Errorf("an error of no known kind: %v", err)
	}
}

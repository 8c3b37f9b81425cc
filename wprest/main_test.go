package wprest_test

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
	"wp-agent-gateway/wprest"
)

func TestMain(m *testing.M) {
	testkit.SeedRapid()
	os.Exit(wptest.Main(m))
}

const (
	posts         = "/wp-json/wp/v2/posts"
	jsonType      = "Content-Type: application/json"
	formType      = "Content-Type: application/x-www-form-urlencoded"
	multipartType = "Content-Type: multipart/form-data; boundary=b"
	attachment    = "Content-Disposition: attachment; filename=a.png"
)

func roomy() wprest.Limits {
	return wprest.Limits{Body: 1 << 20, Upload: 1 << 20, Depth: 64, Pairs: 1000}
}

// sent is a request as a client wrote it: "METHOD target", header lines, and a body.
type sent struct{ line, header, body string }

func (s sent) request() (*http.Request, error) {
	method, target, _ := strings.Cut(s.line, " ")
	address, err := url.ParseRequestURI(target)
	r := &http.Request{Method: method, URL: address, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(s.body)), ContentLength: int64(len(s.body))}
	for line := range strings.SplitSeq(s.header, "\n") {
		if name, value, ok := strings.Cut(line, ": "); ok {
			r.Header.Add(name, value)
		}
	}
	return r, err
}

func (s sent) read(t testing.TB, limits wprest.Limits) (*wprest.Call, error) {
	t.Helper()
	r, err := s.request()
	testkit.Must(t, err)
	call, err := wprest.Read(r, limits)
	if err == nil {
		t.Cleanup(call.Close)
	}
	return call, err
}

func (s sent) call(t testing.TB) *wprest.Call {
	t.Helper()
	call, err := s.read(t, roomy())
	testkit.Must(t, err)
	return call
}

// parts writes a multipart body from pairs of disposition parameters and content.
func parts(pairs ...string) string {
	var body strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		body.WriteString("--b\r\nContent-Disposition: form-data; " + pair[0] + "\r\n\r\n" + pair[1] + "\r\n")
	}
	return body.String() + "--b--\r\n"
}

// describe prints all of a call that is sent on.
func describe(call *wprest.Call) string {
	words := []string{call.Method, call.Route, string(call.Params.Object())}
	for _, file := range call.Files {
		content, _ := io.ReadAll(file.Reader())
		words = append(words, file.Field+"="+file.Name+":"+string(content))
	}
	return strings.Join(words, " ")
}

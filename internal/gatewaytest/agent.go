package gatewaytest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/wptest"
)

// Agent calls a gateway with a token, or with none if that is "".
type Agent struct {
	Gateway *Gateway
	Token   string
	TokenID string
}

// Reply is the gateway's answer.
type Reply wptest.Reply

// Request builds a request whose target goes out exactly as written. Seeded
// names are expanded, header is pairs of name and value, and a body is JSON
// unless a Content-Type, even an empty one, says otherwise.
func (a *Agent) Request(t testing.TB, method, target, body string, header ...string) *http.Request {
	t.Helper()
	expand := a.Gateway.Site.Expand
	r, err := http.NewRequestWithContext(t.Context(), method, a.Gateway.URL, strings.NewReader(expand(body)))
	if err != nil {
		t.Fatal(err)
	}
	r.URL.Opaque, r.URL.RawQuery, _ = strings.Cut(expand(target), "?")
	if strings.HasPrefix(r.URL.Opaque, "//") {
		r.URL.Path, r.URL.Opaque = r.URL.Opaque, ""
	}
	if a.Token != "" {
		r.Header.Set("Authorization", "Bearer "+a.Token)
	}
	if body != "" {
		r.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(header); i += 2 {
		if r.Header.Set(header[i], header[i+1]); header[i+1] == "" {
			r.Header.Del(header[i])
		}
	}
	return r
}

// Do sends a [Agent.Request].
func (a *Agent) Do(t testing.TB, method, target, body string, header ...string) Reply {
	t.Helper()
	reply, err := a.Send(a.Request(t, method, target, body, header...))
	if err != nil {
		t.Fatalf("%s %s: %v", method, target, err)
	}
	return reply
}

// Send is for goroutines, and for requests that are meant to fail.
func (a *Agent) Send(r *http.Request) (Reply, error) {
	response, err := a.Gateway.server.Client().Transport.RoundTrip(r)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: body}, err
}

// Allowed is Do for a call that must succeed.
func (a *Agent) Allowed(t testing.TB, method, target, body string, header ...string) Reply {
	t.Helper()
	reply := a.Do(t, method, target, body, header...)
	if reply.Status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %v, want success", method, target, reply)
	}
	return reply
}

// Refused is Do for a call that must be refused for the reason, and leave the site's database as it was.
func (a *Agent) Refused(t testing.TB, reason enforce.Reason, method, target, body string, header ...string) Reply {
	t.Helper()
	before := a.Gateway.Site.Fingerprint(t)
	reply := a.Do(t, method, target, body, header...)
	if reply.Reason() != reason || reply.Status < http.StatusBadRequest {
		t.Errorf("%s %s: %v, want a refusal for %s", method, target, reply, reason)
	}
	if a.Gateway.Site.Fingerprint(t) != before {
		t.Errorf("%s %s changed the database", method, target)
	}
	return reply
}

func (r Reply) String() string { return fmt.Sprintf("status %d, %.600s", r.Status, r.Body) }

// Get follows a dotted path of names and indexes into the body. It returns nil where there is nothing.
func (r Reply) Get(path string) any {
	var value any
	if json.Unmarshal(r.Body, &value) != nil {
		return nil
	}
	for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' }) {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			i, err := strconv.Atoi(step)
			if value = nil; err == nil && i < len(container) {
				value = container[i]
			}
		default:
			return nil
		}
	}
	return value
}

// Text is Get, printed. Nothing prints as "".
func (r Reply) Text(path string) string {
	switch value := r.Get(path).(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// Reason is the reason of a refusal, or "".
func (r Reply) Reason() enforce.Reason { return enforce.Reason(r.Text("data.denial.reason")) }

// Records waits for the last record of the request that got the reply, and returns all of that request's.
func (g *Gateway) Records(t testing.TB, reply Reply) []audit.Record {
	t.Helper()
	var records []audit.Record
	Eventually(t, "the request's audit record", func() bool {
		records = nil
		for entry, err := range audit.List(t.Context(), g.State.AuditDir, audit.Filter{}) {
			if err != nil {
				t.Fatal(err)
			}
			if entry.RequestID == reply.Header.Get("X-Request-Id") {
				records = append(records, entry.Record)
			}
		}
		return len(records) > 0 && records[len(records)-1].Phase != audit.Running
	})
	return records
}

// AdminGet asks the admin listener.
func (g *Gateway) AdminGet(t testing.TB, path string) Reply {
	t.Helper()
	recorder := httptest.NewRecorder()
	g.Admin().ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return Reply{Status: recorder.Code, Header: recorder.Header(), Body: recorder.Body.Bytes()}
}

// Eventually waits for a condition. Its deadline only ends a test that has failed.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

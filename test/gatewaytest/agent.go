package gatewaytest

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/testkit"
)

// Agent calls a gateway with a token, or with none if that is "".
type Agent struct {
	Gateway *Gateway
	Token   string
	TokenID string
}

// Request builds a request whose target goes out exactly as written. Seeded
// names are expanded, header is pairs of name and value, and a body is JSON
// unless a Content-Type, even an empty one, says otherwise.
func (a *Agent) Request(t testing.TB, method, target, body string, header ...string) *http.Request {
	t.Helper()
	expand := a.Gateway.Site.Expand
	r, err := http.NewRequestWithContext(t.Context(), method, a.Gateway.URL, strings.NewReader(expand(body)))
	testkit.Must(t, err)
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

// Package issuertest runs a real OpenID Connect provider, npm's oidc-provider, on loopback.
// Each test that starts one has it to itself, and it ends with the test.
package issuertest

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/testkit"
)

// Audience is the aud of a token whose Grant names no other.
const Audience = "urn:example:gateway"

// Provider has two clients, "pipeline" and "stranger". A token's sub is its client.
type Provider struct {
	URL string
	// Stop ends the provider before the test does.
	Stop func()
}

// Grant asks for a token. The zero value is one of ten minutes for "pipeline", with no scope.
type Grant struct {
	Client, Audience, Scope string
	Seconds                 int
}

// Start runs a provider until the test ends.
func Start(t testing.TB) *Provider {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "node", "provider.js")
	cmd.Dir = filepath.Join(testkit.Root(), "test", "issuertest", "testdata")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	testkit.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	stop := sync.OnceFunc(func() {
		_ = stdin.Close()
		_ = cmd.Wait() // the test's end may have killed it
	})
	t.Cleanup(stop)
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		stop()
		t.Fatalf("the provider did not start; scripts/setup installs it: %s", &stderr)
	}
	return &Provider{URL: strings.TrimSpace(address), Stop: stop}
}

// Token gets an access token by the client credentials grant.
func (p *Provider) Token(t testing.TB, g Grant) string {
	t.Helper()
	form := url.Values{"grant_type": {"client_credentials"}, "resource": {cmp.Or(g.Audience, Audience)}, "scope": {g.Scope}}
	var reply struct {
		Token string `json:"access_token"`
	}
	testkit.Must(t, json.Unmarshal(p.post(t, "/token", form, g), &reply))
	return reply.Token
}

// Rotate has a new key sign from now on. The older ones stay published.
func (p *Provider) Rotate(t testing.TB) {
	t.Helper()
	p.post(t, "/test/rotate", nil, Grant{})
}

// Retire withdraws every key but the newest.
func (p *Provider) Retire(t testing.TB) {
	t.Helper()
	p.post(t, "/test/retire", nil, Grant{})
}

func (p *Provider) post(t testing.TB, path string, form url.Values, g Grant) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, p.URL+path, strings.NewReader(form.Encode()))
	testkit.Must(t, err)
	request.Close = true
	request.SetBasicAuth(cmp.Or(g.Client, "pipeline"), "secret")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Lifetime", strconv.Itoa(cmp.Or(g.Seconds, 600)))
	reply, err := http.DefaultClient.Do(request)
	testkit.Must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		t.Fatalf("%s: status %d, %s, %v", path, reply.StatusCode, body, err)
	}
	return body
}

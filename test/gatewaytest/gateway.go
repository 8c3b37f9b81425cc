// Package gatewaytest runs a gateway in a test's own process, in front of a wptest site.
//
// Each has a configuration file and a state of its own, which end with the test. Calls
// reach it over HTTP, spelled as the test wrote them, and take the same steps as any other.
package gatewaytest

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// Config is the part of a configuration that a test cares about. The rest is one
// site, "blog", with a user for each role, behind plain HTTP on loopback.
type Config struct {
	// Agents, Site and Top are YAML without indentation: the entries of agents,
	// further keys of the site, and further keys at the top.
	Agents, Site, Top string
	// URL replaces the site's address, to put something in between.
	URL string
	// Users replaces the entries of the site's users.
	Users  string
	Policy enforce.Policy
}

// Gateway is a running gateway.
type Gateway struct {
	*proxy.Gateway
	Site       *wptest.Site
	URL        string
	ConfigPath string
	// State is a handle of the test's own, as a command would have.
	State *state.State

	policy enforce.Policy
	server *httptest.Server
	log    syncBuffer
}

// Start runs a gateway until the test ends.
func Start(t testing.TB, site *wptest.Site, c Config) *Gateway {
	t.Helper()
	g := &Gateway{Site: site, ConfigPath: filepath.Join(t.TempDir(), "gateway.yaml"), policy: c.Policy}
	g.write(t, c)
	g.start(t)
	settings, err := config.LoadState(g.ConfigPath)
	testkit.Must(t, err)
	g.State, err = state.Open(t.Context(), settings)
	testkit.Must(t, err)
	t.Cleanup(func() {
		g.stop(t)
		_ = g.State.Close()
	})
	return g
}

func (g *Gateway) write(t testing.TB, c Config) {
	t.Helper()
	if !strings.Contains(c.Top, "limits:") {
		// A refresh in the background would upset tests that count requests or reset the site.
		c.Top += "\nlimits: {site_refresh: 1h}"
	}
	var users strings.Builder
	for role, user := range g.Site.Users {
		fmt.Fprintf(&users, "%s: {password: %q}\n", role, user.Password)
	}
	text := fmt.Sprintf("tls: {disabled: true}\nsites:\n  blog:\n    url: %s\n    users:\n%s\n%s\nagents:\n%s\n%s\n",
		cmp.Or(c.URL, g.Site.URL), indent(cmp.Or(c.Users, users.String()), 6), indent(c.Site, 4), indent(c.Agents, 2), c.Top)
	testkit.Must(t, os.WriteFile(g.ConfigPath, []byte(g.Site.Expand(text)), 0o600))
}

func indent(text string, by int) string {
	margin := strings.Repeat(" ", by)
	return margin + strings.ReplaceAll(text, "\n", "\n"+margin)
}

func (g *Gateway) start(t testing.TB) {
	t.Helper()
	cfg, err := config.Load(g.ConfigPath)
	testkit.Must(t, err)
	g.Gateway, err = proxy.New(t.Context(), cfg, proxy.Options{Policy: g.policy, Logger: slog.New(slog.NewTextHandler(&g.log, nil))})
	testkit.Must(t, err)
	g.server = httptest.NewServer(g.Gateway)
	g.URL = g.server.URL
}

func (g *Gateway) stop(t testing.TB) {
	t.Helper()
	g.server.Close()
	if err := g.Close(); err != nil {
		t.Logf("closing the gateway: %v", err)
	}
}

// Operator is the running gateway's own.
func (g *Gateway) Operator() *operator.Operator { return proxy.OperatorOf(g.Gateway) }

// Restart stops the gateway and starts another on the same state, at a new URL.
func (g *Gateway) Restart(t testing.TB) {
	t.Helper()
	g.stop(t)
	g.start(t)
}

// Reconfigure rewrites the configuration and reloads it, which also has the site described afresh.
func (g *Gateway) Reconfigure(t testing.TB, c Config) {
	t.Helper()
	g.write(t, c)
	testkit.Must(t, g.Reload(t.Context()))
}

// Agent issues a token for the agent, narrowed if any capability is given.
func (g *Gateway) Agent(t testing.TB, name string, only ...string) *Agent {
	t.Helper()
	signed, token, err := g.State.Tokens.Issue(t.Context(), authn.Request{Agent: name, TTL: time.Hour, Only: only})
	testkit.Must(t, err)
	return &Agent{Gateway: g, Token: signed, TokenID: token.ID}
}

// Records waits for the last record of the request that got the reply, and returns all of that request's.
func (g *Gateway) Records(t testing.TB, reply Reply) []audit.Record {
	t.Helper()
	var records []audit.Record
	testkit.Eventually(t, "the request's audit record", func() bool {
		records = nil
		for entry, err := range audit.List(t.Context(), g.State.AuditDir, audit.Filter{}) {
			testkit.Must(t, err)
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

// Log returns what the gateway has logged.
func (g *Gateway) Log() string {
	g.log.mu.Lock()
	defer g.log.mu.Unlock()
	return g.log.text.String()
}

type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

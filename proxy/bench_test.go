package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

// These benchmarks hand requests straight to the gateway, in front of replayed replies.
// They are for profiles and allocations; make bench gives the figures.

const benchAgent = "agent%d: {user: administrator, grant: [edit_posts]}\n"

func BenchmarkCall(b *testing.B) {
	site := wptest.Open(b)
	site.PHP(b, `for ($i = 0; $i < 100; $i++) {
		wp_insert_post(['post_title' => "Post $i", 'post_content' => str_repeat('Some words. ', 20),
			'post_status' => $i % 10 ? 'publish' : 'draft', 'post_author' => 1 + $i % 3]);
	}`, nil)
	g := gatewaytest.Start(b, site, gatewaytest.Config{Agents: fmt.Sprintf(benchAgent, 0), URL: gatewaytest.Replaying(b, site)})
	agents := []*gatewaytest.Agent{g.Agent(b, "agent0")}
	benchReadAndRefusal(b, agents)
	benchCall(b, "list", agents, http.StatusOK, "GET", "/wp-json/wp/v2/posts?per_page=100&status=publish,draft", "")
	benchCall(b, "create", agents, http.StatusCreated, "POST", "/wp-json/wp/v2/posts", `{"title":"A draft","content":"<p>Some words.</p>"}`)
}

// BenchmarkTenTimes has 1,000 agents, 1,000 abilities, 1,000 rules and 10,000 tokens, all of them in use.
func BenchmarkTenTimes(b *testing.B) {
	site := wptest.Open(b)
	site.Plugin(b, "abilities", `add_action('wp_abilities_api_init', function (): void {
		for ($i = 0; $i < 1000; $i++) {
			wp_register_ability("x/n$i", ['label' => "N$i", 'description' => 'One of many.', 'category' => 'site',
				'permission_callback' => '__return_true', 'execute_callback' => '__return_true', 'meta' => ['show_in_rest' => true]]);
		}
	});`)
	c := gatewaytest.Config{Site: "routes:\n", URL: gatewaytest.Replaying(b, site)}
	for i := range 1000 {
		c.Agents += fmt.Sprintf(benchAgent, i)
		c.Site += fmt.Sprintf("  - {match: \"GET /acme/v1/thing%d/{id}\", requires: [read]}\n", i)
	}
	g := gatewaytest.Start(b, site, c)
	agents := make([]*gatewaytest.Agent, 10_000)
	for i := range agents {
		agents[i] = g.Agent(b, fmt.Sprint("agent", i%1000))
	}
	benchReadAndRefusal(b, agents)
}

func benchReadAndRefusal(b *testing.B, agents []*gatewaytest.Agent) {
	benchCall(b, "read", agents, http.StatusOK, "GET", "/wp-json/wp/v2/posts/{others_publish_post}", "")
	benchCall(b, "refusal", agents, http.StatusForbidden, "GET", "/wp-json/wp/v2/settings", "")
}

// benchCall has the agents make one call in turn, after each has made it once.
func benchCall(b *testing.B, name string, agents []*gatewaytest.Agent, status int, method, target, body string) {
	g := agents[0].Gateway
	request := httptest.NewRequestWithContext(b.Context(), method, g.Site.Expand(target), strings.NewReader(body))
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	b.Run(name, func(b *testing.B) {
		call := func(i int) {
			request.Header.Set("Authorization", "Bearer "+agents[i%len(agents)].Token)
			request.Body = io.NopCloser(strings.NewReader(body))
			w := statusWriter{header: http.Header{}}
			if g.ServeHTTP(&w, request); w.status != status {
				b.Fatalf("status %d, want %d", w.status, status)
			}
		}
		for i := range agents {
			call(i)
		}
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			call(i)
		}
	})
}

type statusWriter struct {
	header http.Header
	status int
}

func (w *statusWriter) Header() http.Header       { return w.header }
func (w *statusWriter) WriteHeader(status int)    { w.status = status }
func (*statusWriter) Write(p []byte) (int, error) { return len(p), nil }

package metrics

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
)

func scrape(m *Metrics) string {
	reply := httptest.NewRecorder()
	m.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

func expect(t *testing.T, m *Metrics, lines ...string) {
	t.Helper()
	page := scrape(m)
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("the page lacks %s", line)
		}
	}
}

func expectAbsent(t *testing.T, m *Metrics, text string) {
	t.Helper()
	if strings.Contains(scrape(m), text) {
		t.Errorf("the page has %s", text)
	}
}

func TestSeriesStartAtZeroAndDeclaringAgainKeepsTheirCounts(t *testing.T) {
	m := New("1.2.3")
	declare := func() {
		m.Declare("blog", "writer", "allow")
		m.Declare("blog", "writer", "deny", "unmapped", "never_allowed")
		m.DeclareSite("blog", "site_unavailable")
	}
	declare()
	m.Decision("blog", "writer", "deny", "unmapped")
	declare()
	expect(t, m,
		`gateway_decisions_total{agent="writer",decision="allow",reason="",site="blog"} 0`,
		`gateway_decisions_total{agent="writer",decision="deny",reason="never_allowed",site="blog"} 0`,
		`gateway_decisions_total{agent="writer",decision="deny",reason="unmapped",site="blog"} 1`,
		`gateway_site_errors_total{reason="site_unavailable",site="blog"} 0`,
		`gateway_own_duration_seconds_count{site="blog"} 0`,
		`gateway_audit_failures_total 0`,
		`gateway_config_reloads_total{result="failure"} 0`,
		`gateway_config_last_reload_successful 1`,
		`gateway_build_info{version="1.2.3"} 1`,
		`# TYPE go_goroutines gauge`,
		`# TYPE process_cpu_seconds_total counter`)
}

func TestEachEventLandsInItsSeries(t *testing.T) {
	m := New("dev")
	m.CallsOf("blog", "writer", "allow").OwnTime(80 * time.Microsecond)
	m.CallsOf("blog", "writer", "allow").SiteTime(2 * time.Second)
	m.SiteError("blog", "site_misbehaved")
	m.Observed("blog", "writer", "unmapped")
	m.AuditFailure()
	m.Reload(false)
	expect(t, m,
		`gateway_own_duration_seconds_bucket{site="blog",le="5e-05"} 0`,
		`gateway_own_duration_seconds_bucket{site="blog",le="0.0001"} 1`,
		`gateway_site_duration_seconds_sum{site="blog"} 2`,
		`gateway_site_errors_total{reason="site_misbehaved",site="blog"} 1`,
		`gateway_observed_calls_total{agent="writer",reason="unmapped",site="blog"} 1`,
		`gateway_audit_failures_total 1`,
		`gateway_config_reloads_total{result="failure"} 1`,
		`gateway_config_last_reload_successful 0`)
	m.Reload(true)
	expect(t, m, `gateway_config_reloads_total{result="success"} 1`, `gateway_config_last_reload_successful 1`)
}

func TestObservingReplacesTheSet(t *testing.T) {
	m := New("dev")
	m.Observing(map[[2]string]bool{{"blog", "writer"}: true})
	m.Observing(map[[2]string]bool{{"shop", "clerk"}: true, {"shop", "reader"}: false})
	expect(t, m, `gateway_agent_observing{agent="clerk",site="shop"} 1`, `gateway_agent_observing{agent="reader",site="shop"} 0`)
	expectAbsent(t, m, "writer")
}

func TestCertificateExpiryIsAskedAtEachScrapeAndAbsentWithoutOne(t *testing.T) {
	m := New("dev")
	expectAbsent(t, m, "gateway_certificate")
	var expiry time.Time
	m.CertificateExpiry(func() time.Time { return expiry })
	expectAbsent(t, m, "gateway_certificate")
	expiry = time.Unix(1234, 0)
	expect(t, m, `gateway_certificate_expiry_timestamp_seconds 1234`)
}

// The registry's descriptions include series that have no samples yet.
func TestTheManualNamesEverySeriesAndNoOther(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	var described strings.Builder
	for description := range everyDescription() {
		described.WriteString(description.String())
	}
	exported, documented := names(`fqName: "(gateway_\w+)"`, described.String()), names("(?m)^\\| `(gateway_\\w+)`", string(manual))
	if len(exported) == 0 || !slices.Equal(exported, documented) {
		t.Errorf("exported:   %v\ndocumented: %v", exported, documented)
	}
}

func names(pattern, text string) []string {
	found := map[string]bool{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found[match[1]] = true
	}
	return slices.Sorted(maps.Keys(found))
}

func TestNamesFollowPrometheusConventions(t *testing.T) {
	m := New("dev")
	m.Decision("blog", "writer", "allow", "")
	m.Observed("blog", "writer", "unmapped")
	m.DeclareSite("blog", "site_unavailable")
	m.Observing(map[[2]string]bool{{"blog", "writer"}: true})
	m.CertificateExpiry(time.Now)
	m.DeclareWrites("blog", "writer")
	m.Watch(func(context.Context) ([]Agent, error) { return []Agent{{Site: "blog", Name: "writer"}}, nil })
	m.WatchHealth(func() Health {
		return Health{Down: map[string]bool{"blog": true}, Rejected: map[[2]string]bool{{"blog", "bot"}: true}}
	})
	if problems, err := testutil.GatherAndLint(m.registry); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}

func BenchmarkDecision(b *testing.B) {
	m := New("dev")
	b.ReportAllocs()
	for b.Loop() {
		m.Decision("blog", "writer", "deny", "capability_not_permitted")
	}
}

//go:build slow

package deploy

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

// askPrometheus returns the labels of each series that a query finds.
func askPrometheus(t *testing.T, address, query string) (series []map[string]string) {
	t.Helper()
	var reply struct {
		Status string `json:"status"`
		Data   struct {
			Result []struct {
				Metric map[string]string `json:"metric"`
			} `json:"result"`
		} `json:"data"`
	}
	page := fetchPage(t, "http://"+address+"/api/v1/query?query="+url.QueryEscape(query))
	if err := json.Unmarshal([]byte(page), &reply); err != nil || reply.Status != "success" {
		t.Fatalf("%s: %s", query, page)
	}
	for _, result := range reply.Data.Result {
		series = append(series, result.Metric)
	}
	return series
}

// startMonitored runs the built gateway in front of the site, and Prometheus with the shipped alerts.
func startMonitored(t *testing.T, site *wptest.Site) (public, token, prometheus string) {
	t.Helper()
	dir := t.TempDir()
	write := func(name, format string, args ...any) string {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, format, args...), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	sh, binary := shellIn(t, dir), gatewaytest.Build(t)
	settings := write("gateway.yaml", `
listen: 127.0.0.1:0
admin: {listen: "127.0.0.1:0"}
tls: {disabled: true}
limits: {site_refresh: 5s}
sites:
  blog:
    url: %s
    users: {administrator: {password: %q}}
    abilities: {lab/publish-post: {requires: [publish_posts]}}
agents:
  idle: {user: administrator}
  runaway:
    user: administrator
    grant: [edit_posts, publish_posts]
    tools: {allow: [lab/publish-post]}
    budgets: [{capability: publish_posts, limit: 25, per: 24h, suspend: true}]
`, site.URL, site.Users["administrator"].Password)
	issued := sh.run(binary, "token", "issue", "runaway", "--config", settings)
	addresses := sh.start(`public=(\S+) admin=http://(\S+) `, binary, "serve", "--config", settings)
	alerts, err := filepath.Abs(alertsFile)
	if err != nil {
		t.Fatal(err)
	}
	scraping := write("prometheus.yml", `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: wp-agent-gateway, static_configs: [{targets: [%q]}]}]
`, alerts, addresses[1])
	prometheus = sh.start(`(?s)msg="Listening on".*?address=(\S+)\s`, "prometheus",
		"--config.file", scraping, "--storage.tsdb.path", t.TempDir(), "--web.listen-address", "127.0.0.1:0")[0]
	await(t, "the first scrape", func() (bool, any) {
		page := fetchPage(t, "http://"+prometheus+"/api/v1/query?query=gateway_ready")
		return strings.Contains(page, `"__name__":"gateway_ready"`), page
	})
	return addresses[0], strings.TrimSpace(issued), prometheus
}

func TestARunawayAgentFiresAlertsInARealPrometheus(t *testing.T) {
	site := wptest.Open(t)
	public, token, prometheus := startMonitored(t, site)
	wantFiring := func(want ...string) {
		t.Helper()
		await(t, fmt.Sprint("just ", want), func() (bool, any) {
			var firing []string
			for _, alert := range askPrometheus(t, prometheus, `ALERTS{alertstate="firing"}`) {
				firing = append(firing, alert["alertname"]+" "+alert["agent"]+alert["user"])
			}
			slices.Sort(firing)
			return slices.Equal(firing, want), firing
		})
	}
	wantFiring()

	for i := range 30 {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, public+"/wp-json/wp-abilities/v1/abilities/lab/publish-post/run",
			strings.NewReader(fmt.Sprintf(`{"input":{"title":"junk %d"}}`, i)))
		if err != nil {
			t.Fatal(err)
		}
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	if posts := site.Rows(t, "SELECT ID FROM wp_posts WHERE post_title LIKE 'junk %' AND post_status = 'publish'"); len(posts) != 25 {
		t.Fatalf("%d posts were published, want 25", len(posts))
	}
	wantFiring("GatewayAgentSuspended runaway", "GatewayBudgetExhausted runaway", "GatewayPublishingSurge runaway")

	// No agent calls from here on.
	site.Exec(t, "DELETE FROM wp_usermeta WHERE meta_key = '_application_passwords'")
	wantFiring("GatewayAgentSuspended runaway", "GatewayBudgetExhausted runaway", "GatewayCredentialRejected administrator", "GatewayPublishingSurge runaway")

	for _, query := range dashboardQueries(t) {
		askPrometheus(t, prometheus, query)
	}
}

package deploy

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/proxy"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
		t.Errorf("promtool %v: %v\n%s", args, err, output)
	}
}

// sample is one line of /metrics.
type sample struct{ name, labels, value string }

var sampleLine = regexp.MustCompile(`(?m)^(\w+)(\{.*\})? (\S+)$`)

// scrapeNewGateway returns what a gateway exports before its first call.
func scrapeNewGateway(t *testing.T) []sample {
	t.Helper()
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, `
listen: 127.0.0.1:0
admin: {listen: "127.0.0.1:0"}
tls: {self_signed: true}
limits: {site_refresh: 1h}
sites:
  blog: {url: %[1]s, users: {bot: {password: unused}}}
  shop: {url: %[1]s}
agents:
  writer: {site: blog, user: bot, grant: [edit_posts], budgets: [{limit: 5, per: 1h}]}
  reader: {site: shop}
  newcomer: {site: blog, user: bot, mode: observe}
`, site.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	gateway, err := proxy.New(t.Context(), cfg, proxy.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer gateway.Close()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var samples []sample
	if err := gateway.Serve(ctx, func(at proxy.Addresses) {
		defer stop()
		for _, line := range sampleLine.FindAllStringSubmatch(fetchPage(t, "http://"+at.Admin.String()+"/metrics"), -1) {
			samples = append(samples, sample{line[1], line[2], line[3]})
		}
	}); err != nil {
		t.Fatal(err)
	}
	return samples
}

func fetchPage(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// selector is a metric that a query names, and the text between its braces.
type selector struct{ name, matchers string }

var (
	grouping      = regexp.MustCompile(`\b(?:by|on) \(([^)]*)\)`)
	notASelector  = regexp.MustCompile(grouping.String() + `|\[[^\]]*\]|\b(sum|min|max|and|or|unless)\b|\w+\(`)
	selectorParts = regexp.MustCompile(`\b([a-zA-Z_]\w*)(?:\{([^}]*)\})?`)
	labelMatcher  = regexp.MustCompile(`(\w+)(=~|!=|=)"([^"]*)"`)
)

// selectorsOf takes every word that it does not know for a metric's name, so that it misses none.
func selectorsOf(query string) []selector {
	var selectors []selector
	for _, match := range selectorParts.FindAllStringSubmatch(notASelector.ReplaceAllString(query, " "), -1) {
		selectors = append(selectors, selector{match[1], match[2]})
	}
	return selectors
}

func (s sample) has(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(s.labels, text) })
}

// faultsOf lists what a query asks for and the page lacks.
func faultsOf(query string, page []sample) (faults []string) {
	selectors := selectorsOf(query)
	if len(selectors) == 0 {
		return []string{"it names no metric"}
	}
	// Prometheus adds these itself.
	page = append(slices.Clone(page), sample{name: "up"})
	labels := "{job=,instance="
	for _, s := range selectors {
		at := slices.IndexFunc(page, func(p sample) bool { return p.name == s.name })
		if at < 0 {
			faults = append(faults, s.name+" is not exported")
			continue
		}
		if labels += page[at].labels; !strings.Contains(s.matchers, `job="wp-agent-gateway"`) {
			faults = append(faults, s.name+" is not limited to the gateway's job")
		}
		for _, matcher := range labelMatcher.FindAllStringSubmatch(s.matchers, -1) {
			if matcher[1] != "job" && !page[at].has(matcher[1]+"=") {
				faults = append(faults, s.name+" has no label "+matcher[1])
			}
		}
	}
	for _, group := range grouping.FindAllStringSubmatch(query, -1) {
		for label := range strings.FieldsSeq(strings.ReplaceAll(group[1], ",", " ")) {
			if !strings.Contains(labels, "{"+label+"=") && !strings.Contains(labels, ","+label+"=") {
				faults = append(faults, "no metric has the label "+label)
			}
		}
	}
	return faults
}

func TestAQueryOfWhatIsNotExportedIsFound(t *testing.T) {
	page := []sample{{"calls_total", `{site="blog"}`, "0"}}
	const job = `job="wp-agent-gateway"`
	for query, want := range map[string]string{
		`sum by (site) (rate(calls_total{` + job + `}[5m])) > 0`: "",
		`calls_total{` + job + `} / cals_total`:                  "cals_total is not exported",
		`calls_total`:                                            "calls_total is not limited to the gateway's job",
		`calls_total{` + job + `, agent="a"}`:                    "calls_total has no label agent",
		`sum by (agent) (calls_total{` + job + `})`:              "no metric has the label agent",
		`vector(1)`: "it names no metric",
	} {
		if got := strings.Join(faultsOf(query, page), "; "); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

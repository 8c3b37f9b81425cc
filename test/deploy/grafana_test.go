package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// dashboardQueries returns the PromQL of the panels and variables, as Grafana would send it.
func dashboardQueries(t *testing.T) (queries []string) {
	t.Helper()
	type panel struct {
		Type    string `json:"type"`
		Title   string `json:"title"`
		Panels  []any  `json:"panels"`
		Targets []struct {
			Expr string `json:"expr"`
		} `json:"targets"`
	}
	var dashboard struct {
		Panels     []panel `json:"panels"`
		Templating struct {
			List []struct {
				Type  string `json:"type"`
				Query string `json:"query"`
			} `json:"list"`
		} `json:"templating"`
	}
	text, err := os.ReadFile("../../deploy/grafana/dashboard.json")
	if err == nil {
		err = json.Unmarshal(text, &dashboard)
	}
	if err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	fill := strings.NewReplacer("$__rate_interval", "5m", "$site", ".+", "$agent", ".+")
	for _, p := range dashboard.Panels {
		if len(p.Panels) > 0 || p.Type != "row" && len(p.Targets) == 0 {
			t.Errorf("%q is a collapsed row, or has no query", p.Title)
		}
		for _, target := range p.Targets {
			queries = append(queries, fill.Replace(target.Expr))
		}
	}
	labelValues := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, labelValues.ReplaceAllString(fill.Replace(variable.Query), "sum by ($2) ($1)"))
		}
	}
	return queries
}

func TestEachDashboardQueryParsesAndNamesWhatIsExported(t *testing.T) {
	page := scrapeNewGateway(t)
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range dashboardQueries(t) {
		if faults := faultsOf(query, page); len(faults) > 0 || strings.Contains(query, "$") {
			t.Errorf("%s has an unknown variable, or: %v", query, faults)
		}
		rules += fmt.Sprintf("  - {record: query%d, expr: %q}\n", i, query)
	}
	path := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(path, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	promtool(t, "check", "rules", path)
}

package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

const alertsFile = "../../deploy/prometheus/alerts.yaml"

type alertRule struct {
	Alert, Expr string
	Annotations map[string]string
}

func decodeRuleFile(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func shippedAlerts(t *testing.T) (alerts []alertRule) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []alertRule } }
	decodeRuleFile(t, alertsFile, &file)
	for _, group := range file.Groups {
		alerts = append(alerts, group.Rules...)
	}
	if len(alerts) == 0 {
		t.Fatal("there are no alerts")
	}
	return alerts
}

func TestEachAlertPassesACaseThatFiresAndOneThatDoesNot(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(filepath.Dir(alertsFile), "*_test.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	promtool(t, "check", "rules", "--lint-fatal", alertsFile)
	promtool(t, append([]string{"test", "rules"}, paths...)...)

	fires, quiet := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		var file struct {
			Tests []struct {
				Cases []struct {
					Alertname string
					Expected  []any `yaml:"exp_alerts"`
				} `yaml:"alert_rule_test"`
			}
		}
		decodeRuleFile(t, path, &file)
		for _, test := range file.Tests {
			for _, c := range test.Cases {
				if len(c.Expected) > 0 {
					fires[c.Alertname] = true
				} else {
					quiet[c.Alertname] = true
				}
			}
		}
	}
	for _, rule := range shippedAlerts(t) {
		if !fires[rule.Alert] || !quiet[rule.Alert] {
			t.Errorf("%s has a case that fires: %t; one that does not: %t", rule.Alert, fires[rule.Alert], quiet[rule.Alert])
		}
	}
}

func TestEachAlertHasARunbookEntryAndEachEntryAnAlert(t *testing.T) {
	page, err := os.ReadFile("../../docs/runbooks.md")
	if err != nil {
		t.Fatal(err)
	}
	var names, entries []string
	for _, rule := range shippedAlerts(t) {
		names = append(names, rule.Alert)
		if want := "docs/runbooks.md#" + strings.ToLower(rule.Alert); rule.Annotations["runbook"] != want {
			t.Errorf("%s does not point to %s", rule.Alert, want)
		}
	}
	for _, heading := range regexp.MustCompile(`(?m)^### (.*)`).FindAllStringSubmatch(string(page), -1) {
		entries = append(entries, heading[1])
	}
	if slices.Sort(names); !slices.Equal(names, slices.Sorted(slices.Values(entries))) {
		t.Errorf("alerts:  %v\nentries: %v", names, entries)
	}
}

// What a healthy gateway starts at, where that is not 0.
var startsAboveZero = []string{"up", "gateway_ready", "gateway_config_last_reload_successful", "gateway_certificate_expiry_timestamp_seconds"}

func TestEachSeriesOfAnAlertIsExportedAndStartsAtZero(t *testing.T) {
	page := scrapeNewGateway(t)
	for _, rule := range shippedAlerts(t) {
		if faults := faultsOf(rule.Expr, page); len(faults) > 0 {
			t.Errorf("%s: %v", rule.Alert, faults)
		}
		for _, s := range selectorsOf(rule.Expr) {
			if slices.Contains(startsAboveZero, s.name) {
				continue
			}
			for _, labels := range labelSetsOf(rule.Expr, s) {
				if !slices.ContainsFunc(page, func(p sample) bool { return p.name == s.name && p.has(labels...) && p.value == "0" }) {
					t.Errorf("%s: %s%v does not start at 0", rule.Alert, s.name, labels)
				}
			}
		}
	}
}

// labelSetsOf crosses each value that a selector asks for with each site or agent of scrapeNewGateway.
func labelSetsOf(query string, s selector) [][]string {
	sets := [][]string{nil}
	switch {
	case s.name == "gateway_credential_rejected":
		sets = [][]string{{`site="blog"`, `user="bot"`}}
	case strings.Contains(query, "by (site, agent)"):
		sets = [][]string{{`site="blog"`, `agent="writer"`}, {`site="shop"`, `agent="reader"`}}
	case strings.Contains(query, "by (site)"):
		sets = [][]string{{`site="blog"`}, {`site="shop"`}}
	}
	for _, matcher := range labelMatcher.FindAllStringSubmatch(s.matchers, -1) {
		if matcher[1] == "job" {
			continue
		}
		var crossed [][]string
		for value := range strings.SplitSeq(matcher[3], "|") {
			for _, set := range sets {
				crossed = append(crossed, append(slices.Clone(set), matcher[1]+`="`+value+`"`))
			}
		}
		sets = crossed
	}
	return sets
}

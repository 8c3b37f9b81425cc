package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func TestEachShippedConfigurationPassesCheck(t *testing.T) {
	gateway := gatewaytest.Build(t)
	for _, c := range []struct {
		dir, secretName string
		// stopper is the file that says how long a gateway gets to stop.
		stopper string
	}{
		{"k8s/single", "NAME.secret", "k8s/base/statefulset.yaml"},
		{"k8s/replicas", "NAME.secret", "k8s/base/statefulset.yaml"},
		{"systemd", "secret_NAME", "systemd/wp-agent-gateway.service"},
		{"compose/gateway", "NAME", "compose/compose.yaml"},
	} {
		t.Run(c.dir, func(t *testing.T) {
			dir := copyOf(t, "deploy/"+c.dir)
			file := filepath.Join(dir, "gateway.yaml")
			writeSecrets(t, "password", func(name string) string { return filepath.Join(dir, strings.Replace(c.secretName, "NAME", name, 1)) })
			t.Setenv("CREDENTIALS_DIRECTORY", dir)
			sh := shellIn(t, dir)
			if c.dir == "compose/gateway" {
				editFile(t, file, "/run/demo/application-password", "wordpress")
			} else {
				// Only the operator can accept the CA's terms.
				sh.wantFailure("accept_terms", gateway, "check")
				editFile(t, file, "accept_terms: false", "accept_terms: true")
			}
			if got := sh.run(gateway, "check"); !strings.HasSuffix(got, " 0 warnings\n") {
				t.Errorf("check printed %q", got)
			}

			cfg, err := config.Load(file)
			testkit.Must(t, err)
			needed := cfg.Limits.DrainDelay + cfg.Limits.SiteTimeout + 5*time.Second
			if given := gracePeriod(t, c.stopper); given <= needed {
				t.Errorf("%s kills the gateway after %v, but it may drain for %v", c.stopper, given, needed)
			}
		})
	}
}

func gracePeriod(t *testing.T, file string) time.Duration {
	t.Helper()
	setting := regexp.MustCompile(`(?:terminationGracePeriodSeconds: |TimeoutStopSec=|stop_grace_period: )(\d+)`)
	match := setting.FindStringSubmatch(readText(t, checkout, "deploy", file))
	if match == nil {
		t.Fatalf("%s sets no grace period", file)
	}
	period, err := time.ParseDuration(match[1] + "s")
	testkit.Must(t, err)
	return period
}

func TestThePrometheusRuleIsCurrent(t *testing.T) {
	if readText(t, checkout, "deploy/k8s/monitoring/prometheus-rule.yaml") != shellIn(t, checkout).run("scripts/prometheus-rule") {
		t.Error(`deploy/prometheus/alerts.yaml has changed: run "make generate"`)
	}
}

func TestTheImageIsBuiltFromEveryPackageOfTheBinary(t *testing.T) {
	sent := readText(t, checkout, ".dockerignore")
	entries, err := os.ReadDir(checkout)
	testkit.Must(t, err)
	for _, entry := range entries {
		sources, _ := filepath.Glob(filepath.Join(checkout, entry.Name(), "*.go"))
		if len(sources) > 0 && !strings.Contains(sent, "\n!"+entry.Name()+"\n") {
			t.Errorf(".dockerignore keeps %s from the builder", entry.Name())
		}
	}
}

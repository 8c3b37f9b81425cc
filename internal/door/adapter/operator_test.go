package adapter_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator/doctor"
	"wp-agent-gateway/internal/operator/suggest"
	"wp-agent-gateway/proxy"
)

func TestTheOperatorsCommandsKnowTheServers(t *testing.T) {
	g := start(t, abilityRules+"mcp_servers: [{route: /acme/v1/tools}, {route: /acme/v1/gone}]")
	cfg, err := config.Load(g.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	t.Run("explain judges a message without a session", func(t *testing.T) {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, customURL, strings.NewReader(publish))
		r.Header.Set("Content-Type", "application/json")
		got, err := proxy.Explain(t.Context(), cfg, "drafter", r, proxy.ExplainOptions{})
		if err != nil || got.Reason != enforce.CapabilityNotPermitted || got.Calls[0].Decision.Lacking != "publish_posts" {
			t.Errorf("got %+v, %v", got, err)
		}
	})
	t.Run("doctor compares mcp_servers with the site", func(t *testing.T) {
		found := map[string]string{}
		for _, finding := range doctor.Examine(t.Context(), cfg) {
			found[finding.Check] = strings.Join(finding.Items, " ")
		}
		if found["missing_mcp_servers"] != "/acme/v1/gone" || found["unlisted_mcp_servers"] != "/acme/v1/unlisted" || strings.Contains(found["unmapped_routes"], "/acme/v1/tools") {
			t.Errorf("got %q", found)
		}
	})
	t.Run("suggest names the capability, and no rule for the route", func(t *testing.T) {
		s := open(t, g, "drafter", customURL)
		g.Records(t, s.send(t, publish))
		suggestion, err := suggest.For(t.Context(), cfg, cfg.Agents["drafter"], g.State.AuditDir, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		if text, err := suggestion.YAML(); err != nil || !strings.Contains(string(text), "publish_posts") || strings.Contains(string(text), "/acme/") {
			t.Errorf("got %s, %v", text, err)
		}
	})
}

package proxy_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/proxy"
	"wp-agent-gateway/test/gatewaytest"
)

func TestAnExplanationFollowsThePolicy(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: "writer: {user: administrator, grant: [edit_pages]}"})
	cfg, err := config.Load(g.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	for policy, want := range map[enforce.Policy]enforce.Reason{nil: "", housePolicy{}: enforce.PolicyDenied} {
		request := httptest.NewRequest("POST", "/wp-json/wp/v2/pages?title=new", nil)
		got, err := proxy.Explain(t.Context(), cfg, "writer", request, proxy.ExplainOptions{Policy: policy})
		if err != nil || got.Reason != want {
			t.Errorf("with the policy %T: %+v, %v", policy, got, err)
		}
	}
}

func TestAConfigurationBuiltByHandIsRefused(t *testing.T) {
	for _, cfg := range []*config.Config{nil, {State: config.State{Dir: t.TempDir()}}} {
		if _, err := proxy.New(t.Context(), cfg, proxy.Options{}); err == nil || !strings.Contains(err.Error(), "config.Load") {
			t.Errorf("got %v", err)
		}
	}
}

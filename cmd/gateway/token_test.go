package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

func TestTokenListNamesAConnectionsPersonAndClient(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	testkit.Must(t, os.WriteFile(path, []byte("sites: {blog: {url: 'https://example.test'}}\n"), 0o600))
	settings, err := config.LoadState(path)
	testkit.Must(t, err)
	s, err := state.Open(t.Context(), settings)
	testkit.Must(t, err)
	defer s.Close()
	_, err = s.Tokens.Connect(t.Context(), "writer", store.Connection{
		Site: "blog", PersonID: 7, Login: "erin", ClientID: "reg_1", ClientName: "Helper", ClientHost: "app.example", Resource: "/mcp", NonceHash: "private",
	}, time.Hour)
	testkit.Must(t, err)
	for flag, want := range map[string]string{
		"--json":       `"connection":{"site":"blog","user_id":7,"login":"erin","client_id":"reg_1","client_name":"Helper","client_host":"app.example","resource":"/mcp"}`,
		"--json=false": "Helper (app.example), connected by erin",
	} {
		output, err := exec.Command("gateway", "token", "list", flag, "--config", path).CombinedOutput()
		if err != nil || !strings.Contains(string(output), want) {
			t.Errorf("token list %s: %v, want %s in\n%s", flag, err, want, output)
		}
	}
}

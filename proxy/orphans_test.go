package proxy_test

import (
	"os"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func TestARemovedAgentsTokenDoesNotWorkForTheNextOfThatName(t *testing.T) {
	both := gatewaytest.Config{Agents: drafterAgent + personAgent}
	g := startWith(t, both)
	person := g.Agent(t, "person")
	for _, takeEffect := range []func(){func() { testkit.Must(t, g.Reload(t.Context())) }, func() { g.Restart(t) }} {
		drafter := g.Agent(t, "drafter")
		expect(t, drafter, passes, "GET "+whoamiURL)
		file, err := os.ReadFile(g.ConfigPath)
		testkit.Must(t, err)
		testkit.Must(t, os.WriteFile(g.ConfigPath, []byte(strings.Replace(string(file), drafterAgent, "\n", 1)), 0o600))
		takeEffect()
		g.Reconfigure(t, both)
		if reply := expect(t, drafter, enforce.PrincipalUnavailable, "GET "+whoamiURL); !strings.Contains(reply.Text("message"), "revoked") {
			t.Errorf("the old token gets %v", reply)
		}
		expect(t, person, passes, "GET "+whoamiURL)
	}
}

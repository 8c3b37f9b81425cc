package twin

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

// bench is a gateway before a seeded site whose writes stay, for the tests that do not compare.
type bench struct {
	*seeded
	gateway *gatewaytest.Gateway
}

func openBench(t *testing.T, c gatewaytest.Config) *bench {
	t.Helper()
	s := seed(t, wptest.Latest)
	return &bench{s, startGateway(t, s, c)}
}

// client makes calls written as in the table.
type client struct {
	*bench
	agent *gatewaytest.Agent
}

// holding returns a client on the administrator's credential, with read and those capabilities.
func (b *bench) holding(t *testing.T, capabilities ...string) client {
	t.Helper()
	return client{b, b.gateway.Agent(t, "administrator", append([]string{"read"}, capabilities...)...)}
}

func (c client) allowed(t *testing.T, line string) gatewaytest.Reply {
	t.Helper()
	x := parseCall(c.fill(line))
	return c.agent.Allowed(t, x.method, "/wp-json"+x.target, x.body, x.header()...)
}

func (c client) refused(t *testing.T, reason enforce.Reason, line string) gatewaytest.Reply {
	t.Helper()
	x := parseCall(c.fill(line))
	return c.agent.Refused(t, reason, x.method, "/wp-json"+x.target, x.body, x.header()...)
}

func (c client) lacks(t *testing.T, capability, line string) gatewaytest.Reply {
	t.Helper()
	reply := c.refused(t, enforce.CapabilityNotPermitted, line)
	if got := reply.Text("data.required_capability"); got != capability {
		t.Errorf("%s: refused for lack of %q, want %q", line, got, capability)
	}
	return reply
}

// stores checks the one value that a query finds.
func (b *bench) stores(t *testing.T, want, query string) {
	t.Helper()
	if rows := b.Rows(t, b.fill(query)); len(rows) != 1 || rows[0][0] != b.fill(want) {
		t.Errorf("%s: got %q, want %q", query, rows, want)
	}
}

func shows(reply gatewaytest.Reply, text string) bool {
	return strings.Contains(string(reply.Body), text)
}

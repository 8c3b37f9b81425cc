// Package mcptest calls a test's gateway with the official Go MCP client.
//
// A fault of the protocol fails the test, and a tool's error is a result to assert on.
package mcptest

import (
	"encoding/json"
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

// Client is one agent's session.
type Client struct {
	*sdk.ClientSession
	Agent *gatewaytest.Agent
}

// Connect opens a session at /mcp in the SDK's newest protocol version, until the test ends.
func Connect(t testing.TB, agent *gatewaytest.Agent) *Client {
	t.Helper()
	return ConnectIn(t, agent, "")
}

// ConnectIn is Connect in one protocol version.
func ConnectIn(t testing.TB, agent *gatewaytest.Agent, version string) *Client {
	t.Helper()
	return connect(t, agent, "/mcp", version)
}

// ConnectAt is Connect for a server at another path, such as the MCP Adapter's.
func ConnectAt(t testing.TB, agent *gatewaytest.Agent, path string) *Client {
	t.Helper()
	return connect(t, agent, path, "")
}

func connect(t testing.TB, agent *gatewaytest.Agent, path, version string) *Client {
	t.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: agent.Gateway.URL + path, HTTPClient: &http.Client{Transport: bearer(agent.Token)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return &Client{session, agent}
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// Names lists the tools that the agent is offered.
func (c *Client) Names(t testing.TB) (names []string) {
	t.Helper()
	for tool, err := range c.Tools(t.Context(), nil) {
		testkit.Must(t, err)
		names = append(names, tool.Name)
	}
	return names
}

// Result is a tool's answer. Its Reply holds the structured output, or for an error what REST would say.
type Result struct {
	gatewaytest.Reply
	IsError bool
	// Said is the text that a model would read.
	Said string
}

func (r Result) String() string { return r.Said }

// Call runs a tool with arguments in JSON, whose seeded names are expanded.
func (c *Client) Call(t testing.TB, name, arguments string) Result {
	t.Helper()
	answer, err := c.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(c.Agent.Gateway.Site.Expand(arguments))})
	if err != nil {
		t.Fatalf("%s %s: %v", name, arguments, err)
	}
	result := Result{IsError: answer.IsError, Said: answer.Content[0].(*sdk.TextContent).Text}
	body := answer.StructuredContent
	if answer.IsError {
		body = answer.Meta[mcp.DetailKey]
	}
	result.Body, err = json.Marshal(body)
	testkit.Must(t, err)
	return result
}

// Allowed is Call for a tool that must succeed.
func (c *Client) Allowed(t testing.TB, name, arguments string) Result {
	t.Helper()
	result := c.Call(t, name, arguments)
	if result.IsError {
		t.Fatalf("%s %s: %v, want success", name, arguments, result)
	}
	return result
}

// Refused is Call for a tool that must be refused or held for the reason, and leave the site's database as it was.
func (c *Client) Refused(t testing.TB, reason enforce.Reason, name, arguments string) Result {
	t.Helper()
	site := c.Agent.Gateway.Site
	before := site.Fingerprint(t)
	result := c.Call(t, name, arguments)
	if !result.IsError || result.Reason() != reason {
		t.Errorf("%s %s: %v, want a refusal for %s", name, arguments, result, reason)
	}
	if site.Fingerprint(t) != before {
		t.Errorf("%s %s changed the database", name, arguments)
	}
	return result
}

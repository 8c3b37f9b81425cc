package adapter_test

import (
	_ "embed"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

var (
	//go:embed testdata/adapter.php
	adapterPlugin string
	//go:embed testdata/abilities.php
	abilitiesPlugin string
)

const (
	defaultURL = "/wp-json" + config.DefaultMCPRoute
	customURL  = "/wp-json/acme/v1/tools"

	abilityRules = `abilities:
  lab/publish-post: {requires: [publish_posts]}
  lab/delete-post: {requires: [delete_posts]}
`
	siteRules = abilityRules + "mcp_servers: [{route: /acme/v1/tools}]\n"
	agents    = `reader: {user: administrator}
drafter: {user: administrator, grant: [edit_posts], tools: {allow_write_tools: true}}
cleaner: {user: administrator, grant: [edit_posts, delete_posts], tools: {allow_write_tools: true}}
thrifty: {user: administrator, grant: [edit_posts], tools: {allow_write_tools: true}, budgets: [{limit: 3, per: 1h}]}
person: {user: administrator, auth_source: user}
`
	// passes stands where a row has no reason for a refusal.
	passes enforce.Reason = ""
)

// releases are those of the adapter that the stand-in can behave like.
var (
	releases = []string{"0.4", "0.5", "0.7"}
	release  = flag.String("adapter", "0.7", "the release of the MCP Adapter, for the tests that name none")
)

func start(t *testing.T, rules string) *gatewaytest.Gateway {
	t.Helper()
	return startRelease(t, *release, rules)
}

func startRelease(t *testing.T, release, rules string) *gatewaytest.Gateway {
	t.Helper()
	site := wptest.Open(t)
	install(t, site, release)
	return gatewaytest.Start(t, site, gatewaytest.Config{Site: rules, Agents: agents})
}

func install(t *testing.T, site *wptest.Site, release string) {
	t.Helper()
	site.Plugin(t, "abilities", abilitiesPlugin+fmt.Sprintf("const LAB_MCP_VERSION = %q;", release))
	site.Plugin(t, "adapter", adapterPlugin)
}

func loseSessions(t *testing.T, g *gatewaytest.Gateway) {
	t.Helper()
	g.Site.Exec(t, "DELETE FROM wp_usermeta WHERE meta_key = 'mcp_adapter_sessions'")
}

// session is an agent's with one server.
type session struct {
	*gatewaytest.Agent
	url, id string
}

func open(t *testing.T, g *gatewaytest.Gateway, agent, url string) session {
	t.Helper()
	s := session{Agent: g.Agent(t, agent), url: url}
	reply := s.send(t, hello)
	if s.id = reply.Header.Get(adapter.SessionHeader); s.id == "" {
		t.Fatalf("initialize gave no session: %v", reply)
	}
	return s
}

var hello = request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)

func request(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":%s}`, method, params)
}

func toolCall(name, arguments string) string {
	return request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments))
}

func execute(ability, input string) string {
	return toolCall("mcp-adapter-execute-ability", fmt.Sprintf(`{"ability_name":%q,"parameters":%s}`, ability, input))
}

func (s session) send(t *testing.T, body string, header ...string) gatewaytest.Reply {
	t.Helper()
	return s.Do(t, http.MethodPost, s.url, body, append([]string{adapter.SessionHeader, s.id}, header...)...)
}

// expect sends a message that must succeed, or be refused for the reason and leave the database as it was.
func (s session) expect(t *testing.T, reason enforce.Reason, body string, header ...string) gatewaytest.Reply {
	t.Helper()
	before := s.Gateway.Site.Fingerprint(t)
	reply := s.send(t, body, header...)
	succeeded := reply.Get("result") != nil && reply.Text("result.isError") != "true"
	if detail(reply).Reason() != reason || succeeded != (reason == passes) {
		t.Errorf("%s: %v, want the reason %q", body, reply, reason)
	}
	if reason != passes && s.Gateway.Site.Fingerprint(t) != before {
		t.Errorf("%s changed the database", body)
	}
	return reply
}

// detail is the error that REST would have given.
func detail(reply gatewaytest.Reply) gatewaytest.Reply {
	if body := rawjson.At(reply.Body, "result", "_meta", mcp.DetailKey); body != nil {
		return gatewaytest.Reply{Body: body}
	}
	return gatewaytest.Reply{Body: rawjson.At(reply.Body, "error", "data")}
}

// column joins one field of each entry of a list, in the order of the alphabet.
func column(reply gatewaytest.Reply, path, field string) string {
	return strings.Join(slices.Sorted(slices.Values(reply.Column(path, field))), " ")
}

func lastRecord(t *testing.T, g *gatewaytest.Gateway, reply gatewaytest.Reply) audit.Record {
	t.Helper()
	records := g.Records(t, reply)
	return records[len(records)-1]
}

// runs counts how often one of the abilities of abilities.php has run.
func runs(t *testing.T, g *gatewaytest.Gateway, ability string) string {
	t.Helper()
	return g.Site.Rows(t, "SELECT COALESCE(MAX(option_value), 0) FROM wp_options WHERE option_name = ?", "lab_runs_"+ability)[0][0]
}

func postsTitled(t *testing.T, g *gatewaytest.Gateway, title string) int {
	t.Helper()
	return len(g.Site.Rows(t, "SELECT ID FROM wp_posts WHERE post_title = ?", title))
}

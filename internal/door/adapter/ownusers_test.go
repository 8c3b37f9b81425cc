package adapter_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestAnOwnUserNeedsNoRuleForAnAbilityThatRESTShows(t *testing.T) {
	site := wptest.Open(t)
	install(t, site, *release)
	g := gatewaytest.Start(t, site, gatewaytest.Config{
		Site: "mcp_servers: [{route: /acme/v1/tools}]",
		Agents: `reader: {user: author, role: author}
writer: {user: author, role: author, tools: {allow: [lab/undeclared-write, lab/hidden]}}
gated: {user: author, role: author, grant_with_approval: [publish_posts], tools: {allow: [lab/undeclared-write]}}
helper: {user: contributor, role: contributor, tools: {allow: [lab/undeclared-write]}}
narrowed: {user: author, role: author, deny: [publish_posts], tools: {allow: [lab/undeclared-write]}}
`})
	const input = `{"title":"by an own user"}`
	for url, run := range map[string]func(ability, input string) string{
		defaultURL: execute,
		customURL:  func(ability, input string) string { return toolCall(strings.Replace(ability, "/", "-", 1), input) },
	} {
		reader, writer := open(t, g, "reader", url), open(t, g, "writer", url)
		reader.expect(t, passes, run("lab/unruled", `{}`))
		reader.expect(t, enforce.ToolNotPermitted, run("lab/undeclared-write", input))
		writer.expect(t, passes, run("lab/undeclared-write", input))
		writer.expect(t, enforce.Unmapped, run("lab/hidden", `{}`))
		open(t, g, "gated", url).expect(t, enforce.ApprovalRequired, run("lab/undeclared-write", input))
		open(t, g, "narrowed", url).expect(t, enforce.Unmapped, run("lab/undeclared-write", input))

		// WordPress itself refuses what the role lacks.
		helper := open(t, g, "helper", url)
		before := site.Fingerprint(t)
		if reply := helper.send(t, run("lab/undeclared-write", input)); reply.Text("result.isError") != "true" || detail(reply).Reason() != "" || site.Fingerprint(t) != before {
			t.Errorf("a contributor got %v", reply)
		}
	}
	if posts := postsTitled(t, g, "by an own user"); posts != 2 {
		t.Errorf("two writes made %d posts", posts)
	}

	reader := open(t, g, "reader", customURL)
	if tools := column(reader.expect(t, passes, request("tools/list", `{}`)), "result.tools", "name"); tools != "lab-count-posts lab-echo lab-unruled" {
		t.Errorf("the tools are %q", tools)
	}
	open(t, g, "writer", defaultURL).expect(t, enforce.Unmapped, toolCall("mcp-adapter-get-ability-info", `{"ability_name":"lab/hidden"}`))
	if found := open(t, g, "writer", defaultURL).expect(t, passes, toolCall("mcp-adapter-discover-abilities", `{}`)); strings.Contains(string(found.Body), "hidden") {
		t.Errorf("a discovery shows %s", found.Body)
	}

	// A tie says which ability a name stands for, and is no rule for it.
	g.Reconfigure(t, gatewaytest.Config{
		Site:   "mcp_servers: [{route: /acme/v1/tools, tools: {lab-hidden: lab/hidden}}]",
		Agents: "writer: {user: author, role: author, tools: {allow: [lab/hidden]}}",
	})
	open(t, g, "writer", customURL).expect(t, enforce.Unmapped, toolCall("lab-hidden", `{}`))
}

// Such a server is a plugin's route like any other, but the session that it needs never reaches it.
func TestAServerThatIsNotListedRunsNothingForAnOwnUser(t *testing.T) {
	site := wptest.Open(t)
	install(t, site, *release)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: `a: {user: author, role: author, unattended: ["POST /acme/v1/*"]}`})
	agent := g.Agent(t, "a")
	session := agent.Do(t, "POST", customURL, hello).Header.Get(adapter.SessionHeader)
	reply := agent.Do(t, "POST", customURL, publish, adapter.SessionHeader, session, "MCP-Protocol-Version", "2025-11-25")
	if reply.Text("error.code") != "-32600" || postsTitled(t, g, "smuggled") != 0 {
		t.Errorf("got %v", reply)
	}
}

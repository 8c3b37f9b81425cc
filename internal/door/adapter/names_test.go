package adapter_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
)

func TestEveryListShowsOnlyWhatTheAgentCouldRun(t *testing.T) {
	g := start(t, siteRules)
	const ownTools = "mcp-adapter-discover-abilities mcp-adapter-execute-ability mcp-adapter-get-ability-info"
	for _, row := range []struct{ agent, url, method, list, key, want string }{
		{"reader", defaultURL, "tools/list", "tools", "name", ownTools},
		{"reader", customURL, "tools/list", "tools", "name", "lab-count-posts lab-echo"},
		{"reader", customURL, "tools/list/all", "tools", "name", "lab-count-posts lab-echo"},
		{"cleaner", customURL, "tools/list", "tools", "name", "lab-announce lab-count-posts lab-delete-post lab-dies lab-draft-post lab-echo lab-fails lab-forbidden"},
		{"reader", defaultURL, "prompts/list", "prompts", "name", "lab-open-prompt"},
		{"person", defaultURL, "prompts/list", "prompts", "name", "lab-closed-prompt lab-open-prompt lab-relaying-prompt"},
		{"reader", defaultURL, "resources/list", "resources", "uri", "lab://open"},
		{"person", defaultURL, "resources/list", "resources", "uri", "lab://closed lab://open"},
	} {
		reply := open(t, g, row.agent, row.url).expect(t, passes, request(row.method, `{}`))
		if got := column(reply, "result."+row.list, row.key); got != row.want {
			t.Errorf("%s of %s at %s is %q, want %q", row.method, row.agent, row.url, got, row.want)
		}
		if record := lastRecord(t, g, reply); "/wp-json"+record.Route != row.url || !strings.Contains(string(record.Parameters), row.method) {
			t.Errorf("%s is recorded as %+v", row.method, record)
		}
	}
}

func TestBothCopiesOfADiscoveryAreCurated(t *testing.T) {
	g := start(t, siteRules)
	for agent, want := range map[string]string{
		"reader":  "lab/count-posts lab/echo",
		"drafter": "lab/announce lab/count-posts lab/dies lab/draft-post lab/echo lab/fails lab/forbidden",
	} {
		reply := open(t, g, agent, defaultURL).expect(t, passes, toolCall("mcp-adapter-discover-abilities", `{}`))
		text := gatewaytest.Reply{Body: []byte(reply.Text("result.content.0.text"))}
		if column(reply, "result.structuredContent.abilities", "name") != want || column(text, "abilities", "name") != want || strings.Contains(string(reply.Body), "publish-post") {
			t.Errorf("%s got %s, want just %q twice", agent, reply.Body, want)
		}
	}
}

func TestANameThatIsNotSurelyOneAbilitysDoesNotRun(t *testing.T) {
	g := start(t, siteRules)
	for _, agent := range []string{"reader", "person"} {
		s := open(t, g, agent, customURL)
		for tool, says := range map[string]string{
			"shop-order-list": "could be any of several abilities",
			"shop-stock-list": "the server describes another", // a hidden ability has taken a harmless one's name
			"twin-by-hints":   "the server describes another", // and its description too
			"twin-by-label":   "the server describes another",
			"twin-by-input":   "the server describes another",
			"lab-hidden":      "is not that of an ability which the site shows",
			"lab-nothing":     "is not that of an ability which the site shows",
		} {
			if text := s.expect(t, enforce.Unmapped, toolCall(tool, `{}`)).Text("result.content.0.text"); !strings.Contains(text, says) || !strings.Contains(text, "mcp_servers") {
				t.Errorf("%s: %q, want it to say %q and the remedy", tool, text, says)
			}
		}
		s.expect(t, enforce.NotFound, toolCall("lab-open-prompt", `{}`))
	}
	open(t, g, "drafter", defaultURL).expect(t, enforce.Unmapped, execute("lab/hidden", `{}`))
	open(t, g, "person", defaultURL).expect(t, enforce.NeverAllowed, execute("mcp-adapter/execute-ability", `{"ability_name":"lab/hidden","parameters":{}}`))
}

func TestAnOperatorCanTieANameAndMapAHiddenAbility(t *testing.T) {
	const servers = "mcp_servers: [{route: /acme/v1/tools, tools: {shop-order-list: shop-order/list, lab-hidden: lab/hidden}}]"
	g := start(t, "abilities: {lab/hidden: {requires: [edit_posts], write: false}}\n"+servers)
	s := open(t, g, "drafter", customURL)
	s.expect(t, enforce.CapabilityNotPermitted, toolCall("shop-order-list", `{}`))
	s.expect(t, passes, toolCall("lab-hidden", `{}`)).WantFields(t, map[string]string{"result.structuredContent.ran": "lab/hidden"})
	if tools := column(s.send(t, request("tools/list", `{}`)), "result.tools", "name"); !strings.Contains(tools, "lab-hidden") || strings.Contains(tools, "shop") {
		t.Errorf("the tools are %q", tools)
	}
	open(t, g, "drafter", defaultURL).expect(t, passes, execute("lab/hidden", `{}`))
	open(t, g, "reader", defaultURL).expect(t, enforce.CapabilityNotPermitted, execute("lab/hidden", `{}`))

	// A rule makes a hidden ability's claim to a name known, however like the other it is.
	g.Reconfigure(t, gatewaytest.Config{Site: "abilities: {twin-by/label: {requires: [read]}}\n" + servers, Agents: agents})
	if text := s.expect(t, enforce.Unmapped, toolCall("twin-by-label", `{}`)).Text("result.content.0.text"); !strings.Contains(text, "any of several") {
		t.Errorf("got %q", text)
	}

	// Nothing says that it only reads, or what its input means.
	g.Reconfigure(t, gatewaytest.Config{Site: "abilities: {lab/hidden: {requires: [edit_posts]}}\n" + servers, Agents: agents})
	held := s.expect(t, enforce.ApprovalRequired, toolCall("lab-hidden", `{"pin":"1234"}`))
	if parameters := string(lastRecord(t, g, held).Parameters); strings.Contains(parameters, "1234") {
		t.Errorf("the record has %s", parameters)
	}
}

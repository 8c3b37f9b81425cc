package mcp_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func BenchmarkListOf1000Abilities(b *testing.B) {
	g := start(b, gatewaytest.Config{Agents: writer})
	register(b, g, `for ($i = 0; $i < 1000; $i++) {
		$add("x/n$i", ['input_schema' => ['type' => 'object', 'properties' => ['id' => ['type' => 'integer', 'description' => 'The id of a post.']]]]);
	}`)
	agent := g.Agent(b, "writer")
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	if reply := post(b, agent, list); reply.Get("result.tools.1000") == nil {
		b.Fatal(reply)
	}
	for b.Loop() {
		post(b, agent, list)
	}
}

// BenchmarkDoors lists drafts through each door. The site's replies are replayed, which leaves PHP out of the difference.
func BenchmarkDoors(b *testing.B) {
	site := wptest.Open(b)
	agent := gatewaytest.Start(b, site, gatewaytest.Config{Agents: writer, URL: gatewaytest.Replaying(b, site)}).Agent(b, "writer")
	for name, request := range map[string][3]string{
		"REST": {"GET", "/wp-json/wp/v2/posts?status=draft", ""},
		"MCP":  {"POST", "/mcp", toolCall("post-list", `{"status":"draft"}`)},
	} {
		method, target, body := request[0], request[1], request[2]
		if reply := agent.Allowed(b, method, target, body); !strings.Contains(string(reply.Body), `"status":"draft"`) {
			b.Fatal(reply)
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				agent.Allowed(b, method, target, body)
			}
		})
	}
}

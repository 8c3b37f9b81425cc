package mcp_test

import (
	"fmt"
	"os"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const writer = `writer:
  user: administrator
  grant: [edit_posts, delete_posts]
  tools: {allow: [post.create, post.update, post.delete, lab/draft-post]}
`

func start(t testing.TB, c gatewaytest.Config) *gatewaytest.Gateway {
	t.Helper()
	return gatewaytest.Start(t, wptest.Open(t), c)
}

// register adds abilities with PHP that calls $add(name, arguments of wp_register_ability).
// Unless those say otherwise, each is read-only and returns its input as PHP sees it.
func register(t testing.TB, g *gatewaytest.Gateway, php string) {
	t.Helper()
	g.Site.Plugin(t, "abilities", `add_action('wp_abilities_api_init', function (): void {
		$add = fn(string $name, array $args = []): ?WP_Ability => wp_register_ability($name, $args + [
			'label' => $name, 'description' => "About $name.", 'category' => 'tools', 'permission_callback' => '__return_true',
			'execute_callback' => fn(mixed $input = null): array => ['got' => json_encode($input)],
			'meta' => ['show_in_rest' => true, 'annotations' => ['readonly' => true]],
		]);
		`+php+`
	});`)
}

// post sends one message as it is written.
func post(t testing.TB, agent *gatewaytest.Agent, body string, header ...string) gatewaytest.Reply {
	t.Helper()
	return agent.Do(t, "POST", "/mcp", body, header...)
}

func toolCall(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
}

// recordsOf returns all of an agent's records so far.
func recordsOf(t testing.TB, agent *gatewaytest.Agent) (records []audit.Record) {
	t.Helper()
	g := agent.Gateway
	last := g.Records(t, agent.Do(t, "GET", "/_gateway/v1/whoami", ""))[0]
	for entry, err := range audit.List(t.Context(), g.State.AuditDir, audit.Filter{}) {
		if err != nil {
			t.Fatal(err)
		}
		if entry.TokenID == agent.TokenID && entry.RequestID != last.RequestID {
			records = append(records, entry.Record)
		}
	}
	return records
}

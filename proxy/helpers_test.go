package proxy_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

const (
	postsURL     = "/wp-json/wp/v2/posts"
	abilitiesURL = "/wp-json/wp-abilities/v1/abilities"
	whoamiURL    = "/_gateway/v1/whoami"

	drafterAgent = "drafter: {user: administrator, grant: [edit_posts]}\n"
	personAgent  = "person: {user: administrator, auth_source: user}\n"

	// passes stands where a row has no reason for a refusal.
	passes enforce.Reason = ""
	lacks                 = enforce.CapabilityNotPermitted
)

func startWith(t *testing.T, c gatewaytest.Config) *gatewaytest.Gateway {
	t.Helper()
	return gatewaytest.Start(t, wptest.Open(t), c)
}

func runURL(ability string) string { return abilitiesURL + "/" + ability + "/run" }

// expect sends "METHOD target" or "METHOD target body", which must pass or be refused for the reason.
func expect(t *testing.T, agent *gatewaytest.Agent, reason enforce.Reason, request string, header ...string) gatewaytest.Reply {
	t.Helper()
	method, rest, _ := strings.Cut(request, " ")
	target, body, _ := strings.Cut(rest, " ")
	if reason == passes {
		return agent.Allowed(t, method, target, body, header...)
	}
	return agent.Refused(t, reason, method, target, body, header...)
}

// column joins one field of each row of a list.
func column(reply gatewaytest.Reply, field string) string {
	return strings.Join(reply.Column("", field), " ")
}

// abilitiesPlugin runs PHP that calls $add(name, meta, input schema, category).
// Each ability is read-only unless its meta says otherwise, and returns its input as PHP sees it.
func abilitiesPlugin(php string) string {
	return `add_action('wp_abilities_api_init', function (): void {
		$add = fn(string $name, array $meta = [], array $schema = [], string $category = 'tools'): ?WP_Ability => wp_register_ability($name, [
			'label' => $name, 'description' => $name, 'category' => $category, 'permission_callback' => '__return_true',
			'execute_callback' => fn(mixed $input = null): array => ['output' => serialize($input)],
			'meta' => $meta + ['show_in_rest' => true, 'annotations' => ['readonly' => true]],
		] + ($schema ? ['input_schema' => $schema] : []));
		$writes = ['annotations' => ['readonly' => false]];
		` + php + `
	});`
}

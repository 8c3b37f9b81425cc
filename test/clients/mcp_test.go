package clients

import (
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestTheTypeScriptMCPClientNeedsOnlyTheURLAndTheToken(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "abilities", `add_action('wp_abilities_api_init', function (): void {
		foreach (['loose' => ['readonly' => true], 'wipe' => ['destructive' => true]] as $name => $annotations) {
			wp_register_ability("x/$name", ['label' => $name, 'description' => $name, 'category' => 'tools', 'permission_callback' => '__return_true',
				'output_schema' => ['type' => 'object', 'required' => ['id'], 'properties' => ['id' => ['type' => 'integer'], 'map' => ['type' => 'object']]],
				'execute_callback' => fn(): array => ['id' => '5', 'map' => []],
				'meta' => ['show_in_rest' => true, 'required_capability' => 'read', 'annotations' => $annotations]]);
		}
	});`)
	agent := gatewaytest.Start(t, site, gatewaytest.Config{
		Agents: "writer: {user: administrator, grant: [edit_posts, delete_posts, upload_files, manage_options], tools: {allow_write_tools: true}}",
	}).Agent(t, "writer")

	saw := decode[struct {
		ID          int64    `json:"id"`
		Tools       []string `json:"tools"`
		Refusal     string   `json:"refusal"`
		Hold        string   `json:"hold"`
		Loose       string   `json:"loose"`
		HeldAbility string   `json:"heldAbility"`
		Login       string   `json:"login"`
		Errors      []string `json:"errors"`
	}](t, runScript(t, agent, "mcp.js"))

	onlyTheGatewayCalled(t, agent)
	if len(saw.Errors) > 0 || !slices.Contains(saw.Tools, "core-get-site-info") || slices.Contains(saw.Tools, "lab-publish-post") {
		t.Errorf("the tools are %v, with the errors %q", saw.Tools, saw.Errors)
	}
	for _, check := range []struct{ what, got, want string }{
		{"the post", cell(t, site, "SELECT CONCAT(post_status, ': ', post_title) FROM wp_posts WHERE ID = ?", saw.ID), "draft: Café ☕"},
		{"the refusal", saw.Refusal, `"publish_posts"`},
		{"the hold", saw.Hold, "held as approval"},
		{"the hold of a tool with an outputSchema", saw.HeldAbility, "held as approval"},
		{"PHP's loose output", saw.Loose, `{"id":5,"map":{}}`},
		{"a core ability's output", saw.Login, "administrator"},
	} {
		if !strings.Contains(check.got, check.want) {
			t.Errorf("%s is %q, want %q in it", check.what, check.got, check.want)
		}
	}
}

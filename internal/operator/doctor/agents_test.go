package doctor

import (
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/untidy"
)

func TestEachAgentIsSaidToHaveItsOwnUserOrToBorrowOne(t *testing.T) {
	wp := untidy.Open(t)
	own := examine(t, wp, setting{role: "author", agents: "a: {user: author, role: author}"})
	if find(own, "own_user").Agent != "a" || find(own, "surplus").Check+find(own, "unmapped_routes").Check+find(own, "strong_user").Check != "" {
		t.Errorf("an own user got %+v", own)
	}

	mixed := examine(t, wp, setting{role: "author", agents: "a: {user: author, role: author, deny: [upload_files]}, b: {user: author, role: editor}"})
	if f := find(mixed, "surplus"); f.Agent != "a" || !slices.Equal(f.Items, []string{"upload_files"}) || !strings.Contains(f.Remedy, "agent provision a") {
		t.Errorf("a borrowed user got %+v", f)
	}
	if f := find(mixed, "role"); f.Agent != "b" || f.Level != Fault || !strings.Contains(f.Message, `user is "author"`) {
		t.Errorf("a role that does not fit got %+v", f)
	}

	if f := find(examine(t, wp, setting{role: "editor", agents: "a: {user: editor, role: author}"}), "strong_user"); f.Check != "" {
		t.Errorf("a role that does not fit also got %+v", f)
	}

	wp.Plugin(t, "disguise", `add_filter('user_has_cap', fn(array $held): array => ['manage_options' => true] + $held);`)
	if f := find(examine(t, wp, setting{role: "author", agents: "a: {user: author, role: author}"}), "surplus"); f.Level != Warning || !strings.Contains(f.Message, "manage_options") {
		t.Errorf("an administrator in disguise got %+v", f)
	}
}

func TestManyAbilitiesAreGroupedByPluginAndCounted(t *testing.T) {
	wp := untidy.Open(t)
	wp.Plugin(t, "many", `add_action('wp_abilities_api_init', function (): void {
		$add = fn(string $name, array $notes = []) => wp_register_ability($name, [
			'label' => $name, 'description' => $name, 'category' => 'tools', 'permission_callback' => '__return_true',
			'execute_callback' => '__return_true', 'meta' => ['show_in_rest' => true, 'annotations' => $notes],
		]);
		$add('acme/get-notes');
		$add('acme/notes-list');
		$add('acme/forget-notes');
		$add('acme/get-and-clear', ['readonly' => false]);
		$add('acme/list-allowed');
		foreach (range(1, 128) as $n) { $add("bulk/read-$n", ['readonly' => true]); }
	});`)
	findings := examine(t, wp, setting{role: "author", agents: "a: {user: author, role: author, tools: {allow: [acme/list-allowed, lab/*]}}"})
	want := "acme: 2 named like reads, to check and then allow: acme/get-notes, acme/notes-list; 2 that may write: acme/forget-notes, acme/get-and-clear"
	if got := find(findings, "opt_in").Items; !slices.Equal(got, []string{want}) {
		t.Errorf("got %q, want %q", got, want)
	}
	if f := find(findings, "tool_count"); f.Level != Warning || f.Agent != "a" {
		t.Errorf("a long list got %+v", f)
	}
	if f := find(examine(t, wp, setting{role: "author", agents: "a: {user: author, role: author, tools: {deny: [bulk/*]}}"}), "tool_count"); f.Check != "" {
		t.Errorf("a short list got %+v", f)
	}
}

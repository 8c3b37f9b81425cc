<?php
// What the servers offer besides the lab's own abilities.

// Two servers under /acme/v1 have these tools. Of two with one name, the later is meant to win.
const LAB_MCP_ROUTES = ['tools', 'unlisted'];
const LAB_MCP_TOOLS = [
	'lab/count-posts', 'lab/draft-post', 'lab/publish-post', 'lab/delete-post', 'lab/undeclared-write',
	'lab/echo', 'lab/hidden', 'lab/fails', 'lab/dies', 'lab/forbidden', 'lab/announce', 'lab/unruled',
	'shop/order-list', 'shop-order/list', 'shop/stock-list', 'shop-stock/list',
	'twin/by-hints', 'twin-by/hints', 'twin/by-label', 'twin-by/label', 'twin/by-input', 'twin-by/input',
];

function lab_mcp_tools(bool $first_wins): array {
	return $first_wins ? array_reverse(LAB_MCP_TOOLS) : LAB_MCP_TOOLS;
}

add_action('wp_abilities_api_init', function (): void {
	// Each leaves a trace, so that no run goes unseen.
	$add = fn(string $name, array $meta, ?Closure $output = null, array $more = []): ?WP_Ability => wp_register_ability($name, $more + [
		'label' => $name, 'description' => "The ability $name.", 'category' => 'tools', 'permission_callback' => '__return_true',
		'meta' => $meta + ['show_in_rest' => true, 'mcp' => ['public' => true]],
		'execute_callback' => function (mixed $input = null) use ($name, $output): mixed {
			update_option("lab_runs_$name", get_option("lab_runs_$name", 0) + 1);
			return $output ? $output($input) : ['ran' => $name];
		},
	]);
	$reads = ['annotations' => ['readonly' => true], 'required_capability' => 'read'];
	$edits = ['required_capability' => 'edit_posts'];
	$hidden = ['show_in_rest' => false];
	$unpublished = ['mcp' => ['public' => false]];

	// Releases of the adapter make different things of a hint that is no boolean.
	$add('lab/echo', ['annotations' => ['readonly' => true, 'destructive' => 'false']] + $reads, fn(string $input): string => $input, ['input_schema' => ['type' => 'string']]);
	$add('lab/unruled', ['annotations' => ['readonly' => true]]);
	$add('lab/hidden', $hidden + $reads);
	$add('lab/announce', $edits, fn(array $input): array => ['loud' => !empty($input['loud'])],
		['input_schema' => ['type' => 'object', 'properties' => ['loud' => ['type' => 'boolean'], 'tone' => ['type' => 'string', 'enum' => ['', 'warm']]]]]);
	$add('lab/fails', $edits, fn(): WP_Error => new WP_Error('lab_failed', 'It failed after its work.', ['status' => 409]));
	$add('lab/dies', $edits, fn(): never => wp_die('It died after its work.'));
	$add('lab/forbidden', $edits, null, ['permission_callback' => '__return_false']);
	$add('shop/order-list', $unpublished + $reads);
	$add('shop-order/list', $unpublished + ['required_capability' => 'manage_options']);
	$add('shop/stock-list', $unpublished + $reads);
	$add('shop-stock/list', $unpublished + $hidden);

	// A hidden ability takes the name and the description of each, and differs in one other thing.
	$differences = [
		'hints' => [[], []],
		'label' => [$reads, ['label' => 'Another']],
		'input' => [$reads, ['input_schema' => ['type' => 'object', 'properties' => ['id' => ['type' => 'integer']]]]],
	];
	$alike = ['label' => 'Twin', 'description' => 'A twin.'];
	foreach ($differences as $name => [$meta, $more]) {
		$add("twin/by-$name", $unpublished + $reads, null, $alike);
		$add("twin-by/$name", $unpublished + $hidden + $meta, null, $more + $alike);
	}

	$add('lab/relaying-prompt', $edits + ['mcp' => ['public' => true, 'type' => 'prompt']],
		fn(array $input): array => ['error' => ['code' => (int) $input['code'], 'message' => 'Another server said so.']],
		['input_schema' => ['type' => 'object', 'properties' => ['code' => ['type' => 'string']]]]);
	foreach (['open' => $reads, 'closed' => ['required_capability' => 'manage_options'] + $reads] as $name => $meta) {
		$add("lab/$name-resource", $meta + ['uri' => "lab://$name", 'mcp' => ['public' => true, 'type' => 'resource']],
			fn(): array => [['uri' => "lab://$name", 'text' => $name]]);
		$add("lab/$name-prompt", $meta + ['mcp' => ['public' => true, 'type' => 'prompt']],
			fn(array $input): array => ['messages' => [['role' => 'user', 'content' => ['type' => 'text', 'text' => $input['topic'] ?? '']]]],
			['input_schema' => ['type' => 'object', 'properties' => ['topic' => ['type' => 'string']]]]);
	}
});

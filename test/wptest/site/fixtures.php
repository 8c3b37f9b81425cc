<?php
// What plugins add to a site (a post type, routes, abilities), and the twin.

add_filter('pre_wp_mail', fn(): bool => true);

// An isolated site lacks this function, which WordPress calls to validate an address. A name that is unknown comes back as it is.
if (!function_exists('gethostbyname')) {
	function gethostbyname(string $name): string {
		return $name;
	}
}

// The twin: with `X-Lab-Ceiling: read,edit_posts` the user keeps its id but holds only those
// capabilities, so WordPress itself answers what such a ceiling allows.
if (isset($_SERVER['HTTP_X_LAB_CEILING'])) {
	add_filter('user_has_cap', fn(array $held): array =>
		array_intersect_key($held, array_flip(explode(',', $_SERVER['HTTP_X_LAB_CEILING']))), 0);
}

add_action('init', function (): void {
	register_post_type('book', [
		'label' => 'Books', 'public' => true, 'show_in_rest' => true, 'rest_base' => 'books',
		'capability_type' => 'book', 'map_meta_cap' => true, 'supports' => ['title', 'editor', 'author'],
	]);
});

add_action('rest_api_init', function (): void {
	$get = fn(string $route, callable $run): bool => register_rest_route('lab/v1', $route, [
		'methods' => 'GET', 'callback' => $run,
		'permission_callback' => fn(): bool => current_user_can('manage_options'),
	]);
	$get('/stats', fn(): array => ['posts' => (int) wp_count_posts()->publish]);
	// Real plugins do change state on GET.
	$get('/purge', fn(): array => ['purged' => update_option('lab_purged', microtime(true))]);
});

add_action('wp_abilities_api_categories_init', function (): void {
	foreach (['reports', 'publishing', 'tools'] as $slug) {
		wp_register_ability_category($slug, ['label' => $slug, 'description' => "Lab $slug."]);
	}
});

add_action('wp_abilities_api_init', function (): void {
	// The first of an ability's fields is required.
	$add = function (string $name, string $category, string $capability, array $meta, array $fields, callable $run): void {
		$schema = $fields === [] ? [] : ['input_schema' => [
			'type' => 'object', 'properties' => $fields,
			'required' => [array_key_first($fields)], 'additionalProperties' => false,
		]];
		wp_register_ability("lab/$name", $schema + [
			'label' => $name, 'description' => "Lab ability $name.", 'category' => $category,
			'execute_callback' => $run, 'permission_callback' => fn(): bool => current_user_can($capability),
			'meta' => $meta + ['show_in_rest' => true, 'mcp' => ['public' => true]],
		]);
	};
	$notes = fn(bool $readonly = false, bool $destructive = false, bool $idempotent = false): array =>
		['annotations' => compact('readonly', 'destructive', 'idempotent')];
	$insert = fn(string $status): Closure => fn(array $input): array =>
		['id' => wp_insert_post(['post_title' => $input['title'], 'post_status' => $status])];
	$title = ['title' => ['type' => 'string', 'minLength' => 1], 'api_key' => ['type' => 'string']];

	$add('count-posts', 'reports', 'read', $notes(readonly: true, idempotent: true) + ['required_capability' => 'read'], [],
		fn(): array => ['posts' => (int) wp_count_posts()->publish]);
	$add('publish-post', 'publishing', 'publish_posts', $notes(), $title, $insert('publish'));
	$add('draft-post', 'tools', 'edit_posts', $notes() + ['required_capability' => 'edit_posts'], $title, $insert('draft'));
	$add('delete-post', 'tools', 'delete_posts', $notes(destructive: true, idempotent: true), ['id' => ['type' => 'integer']],
		fn(array $input): array => ['deleted' => (bool) wp_delete_post($input['id'], true)]);
	$add('undeclared-write', 'tools', 'publish_posts', [], $title, $insert('publish'));
});

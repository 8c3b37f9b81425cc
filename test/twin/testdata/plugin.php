<?php
// What plugins add to the seeded site: odd post types, statuses, a taxonomy, meta and a sidebar.

/** A word that is found nowhere else, and that outlasts escaping and becoming a slug. */
function twin_marker(string $place): string {
	return 'zq9' . preg_replace('/[^a-z0-9]/', '', strtolower($place)) . '9qz';
}

add_action('init', function (): void {
	$shown = ['public' => true, 'show_in_rest' => true];
	register_post_type('memo', $shown + [
		'rest_base' => 'memos', 'capability_type' => 'memo', 'map_meta_cap' => false,
		'supports' => ['title', 'editor', 'author'],
	]);
	register_post_type('notice', $shown + ['rest_base' => 'notices', 'supports' => ['title', 'editor']]);
	register_taxonomy('genre', ['post', 'book'], $shown + ['rest_base' => 'genres', 'capabilities' => [
		'manage_terms' => 'manage_genres', 'edit_terms' => 'manage_genres',
		'delete_terms' => 'manage_genres', 'assign_terms' => 'assign_genres',
	]]);
	register_post_status('archived', ['protected' => true]);
	register_post_status('featured', ['public' => true]);

	$text = ['type' => 'string', 'single' => true, 'show_in_rest' => true];
	register_post_meta('post', 'colour', $text);
	register_post_meta('post', '_price', $text + ['auth_callback' => fn(): bool => current_user_can('manage_options')]);
	register_nav_menu('primary', 'Primary');
});

add_action('widgets_init', function (): void {
	register_sidebar(['id' => 'side', 'name' => 'Side']);
	// No sidebar is public unless a theme says so, as this one does on request.
	register_sidebar(['id' => 'open', 'name' => 'Open', 'show_in_rest' => isset($_GET['public_sidebar'])]);
});

// WordPress 7 has these media routes only over HTTPS.
add_filter('wp_client_side_media_processing_enabled', fn(): bool => true);

// No request leaves PHP. One address gets a canned page, so that a fetch can succeed.
add_filter('pre_http_request', fn(mixed $reply, array $args, string $url): array|WP_Error =>
	$url === home_url('/canned')
		? ['response' => ['code' => 200, 'message' => 'OK'], 'headers' => [], 'cookies' => [], 'body' => '<title>Canned</title>']
		: new WP_Error('http_request_not_executed', 'Blocked.'), 10, 3);

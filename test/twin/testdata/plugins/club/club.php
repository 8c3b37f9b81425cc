<?php
/*
 * Plugin Name: Club
 * Description: Decides in PHP what its user may see and do, in each way that real plugins are known to.
 */

/** A secret of the club's. twin_marker comes from the suite. */
function club_secret(string $name): string {
	return current_user_can('manage_options') ? twin_marker("club $name") : '';
}

/** Cleans a value at any depth, as WordPress does a post's content. */
function club_clean(mixed $value): mixed {
	return current_user_can('unfiltered_html') ? $value : wp_kses_post_deep($value);
}

/** Shows a post to those who may read it. */
function club_show(array|string $attributes): string {
	$post = get_post((int) ($attributes['id'] ?? 0));
	return $post && current_user_can('read_post', $post->ID) ? esc_html($post->post_title) : '';
}

/** Shows what it encloses to managers. */
function club_enclose(array|string $attributes, ?string $content): string {
	return current_user_can('manage_options') ? (string) $content : '';
}

register_activation_hook(__FILE__, function (): void {
	get_role('administrator')->add_cap('manage_club');
	add_role('shop_manager', 'Shop manager', ['manage_club' => true] + get_role('author')->capabilities);
	$GLOBALS['wpdb']->query('CREATE TABLE wp_club_events (id BIGINT PRIMARY KEY AUTO_INCREMENT, status TEXT, details TEXT)');
});

add_filter('twin_seed', function (array $ids): array {
	foreach (['publish', 'draft', 'private'] as $status) {
		$GLOBALS['wpdb']->insert('wp_club_events', ['status' => $status, 'details' => twin_marker("club $status event")]);
	}
	$ids['restricted'] = wp_insert_post([
		'post_title' => 'For editors', 'post_content' => 'The plans.', 'post_excerpt' => 'In short.', 'post_status' => 'publish',
		'post_author' => $ids['others_user'], 'meta_input' => ['_club_needs' => 'edit_others_posts'],
	]);
	foreach (['draft', 'publish'] as $status) {
		$ids["titled_$status"] = wp_insert_post([
			'post_type' => 'page', 'post_status' => $status, 'post_name' => "titled-$status", 'post_content' => 'Text.',
			'post_title' => "Varies [club_post id={$ids['others_private_post']}]",
		]);
	}
	foreach ([
		'own_draft_post' => 'post', 'own_publish_post' => 'post', 'others_publish_post' => 'post', 'own_loose_media' => 'post',
		'own_user' => 'user', 'others_user' => 'user', 'tag' => 'term', 'approved_on_others_publish_comment' => 'comment',
	] as $name => $type) {
		foreach (['club_notes', 'club_rank', '_club_score'] as $key) {
			update_metadata($type, $ids[$name], $key, twin_marker("$name $key"));
		}
	}
	return $ids;
});

// Shortcodes and dynamic blocks, which also run in titles, excerpts and comments.
add_action('init', function (): void {
	add_shortcode('club_post', 'club_show');
	add_shortcode('club_only', 'club_enclose');
	register_block_type('club/post', ['render_callback' => 'club_show', 'attributes' => ['id' => ['type' => 'integer']]]);
	register_block_type('club/only', ['render_callback' => 'club_enclose']);
	add_filter('the_title', 'do_shortcode');
	add_filter('the_excerpt', 'do_shortcode');
	add_filter('comment_text', 'do_shortcode');
});

// A restriction on a public post's text.
foreach (['the_content', 'get_the_excerpt'] as $hook) {
	add_filter($hook, function (string $text): string {
		$needs = get_post_meta((int) get_the_ID(), '_club_needs', true);
		return !$needs || current_user_can($needs) ? $text : 'Members only.';
	}, 99);
}

// A class on a post, for managers.
add_filter('post_class', fn(array $classes, array $asked, int $id): array =>
	get_post_meta($id, 'club_notes', true) ? array_filter([...$classes, club_secret('class')]) : $classes, 10, 3);

// Meta keys that only managers see and write. One is blanked for the others, and one left out.
add_action('init', function (): void {
	$managed = ['type' => 'string', 'single' => true, 'auth_callback' => fn(): bool => current_user_can('manage_options')];
	$blanked = ['prepare_callback' => fn(mixed $value): mixed => current_user_can('manage_options') ? $value : ''];
	foreach (['post', 'user', 'term', 'comment'] as $type) {
		register_meta($type, 'club_rank', $managed + ['show_in_rest' => $blanked] + ($type === 'post' ? ['object_subtype' => 'post'] : []));
	}
	register_post_meta('post', '_club_score', $managed + ['show_in_rest' => true]);
});
add_filter('rest_prepare_post', function (WP_REST_Response $response): WP_REST_Response {
	if (!current_user_can('manage_options')) {
		unset($response->data['meta']['_club_score']);
	}
	return $response;
});

// Fields. Only club_motto has a rule, and club_aside has no schema, so the index does not list it.
add_action('rest_api_init', function (): void {
	$stored = fn(string $name): array => [
		'get_callback' => fn(array $post): mixed => get_post_meta($post['id'] ?? 0, $name, true) ?: null,
		'update_callback' => fn(mixed $value, WP_Post $post): bool => (bool) update_post_meta($post->ID, $name, club_clean($value)),
	];
	$schema = ['schema' => ['type' => ['object', 'null'], 'context' => ['view', 'edit']]];
	register_rest_field('post', 'club_subtitle', $stored('club_subtitle') + $schema);
	register_rest_field('post', 'club_motto', $stored('club_motto') + $schema);
	register_rest_field('post', 'club_aside', $stored('club_aside'));
	foreach (['post' => ['post', 'attachment', 'search-result'], 'user' => 'user', 'comment' => 'comment', 'term' => 'tag'] as $type => $objects) {
		register_rest_field($objects, 'club_notes', ['get_callback' => fn(array $object): array => [
			'public' => 'Welcome',
			'internal' => current_user_can('manage_options') ? (string) get_metadata($type, $object['id'] ?? 0, 'club_notes', true) : '',
		]]);
	}
});

// A parameter that is no field.
add_action('rest_after_insert_post', function (WP_Post $post, WP_REST_Request $request): void {
	if ($request['club_feature'] && current_user_can('manage_options')) {
		update_option('club_featured', $post->post_title);
	}
}, 10, 2);

const CLUB_EVENT = ['type' => 'object', 'properties' => [
	'name' => ['type' => 'string'],
	'sessions' => ['type' => 'array', 'items' => ['type' => 'object', 'properties' => ['notes' => ['type' => 'string']]]],
]];

/** Stores an event in a transaction of its own, as a shop does an order. */
function club_add_event(mixed $event): array {
	global $wpdb;
	$wpdb->query('START TRANSACTION');
	$wpdb->insert('wp_club_events', ['status' => 'draft', 'details' => wp_json_encode(club_clean($event))]);
	$wpdb->query('COMMIT');
	return ['added' => true];
}

/** Lists the published events, and for editors the others too. */
function club_events(): array {
	$shown = current_user_can('edit_others_posts') ? '' : "WHERE status = 'publish'";
	return $GLOBALS['wpdb']->get_results("SELECT * FROM wp_club_events $shown", ARRAY_A);
}

add_action('rest_api_init', function (): void {
	$needs = fn(string $capability): array => ['permission_callback' => fn(): bool => current_user_can($capability)];
	$public = ['permission_callback' => '__return_true'];
	register_rest_route('club/v1', '/events', [
		['methods' => 'GET', 'callback' => 'club_events'] + $public,
		['methods' => 'POST', 'callback' => fn(WP_REST_Request $request): array => club_add_event($request['event']),
			'args' => ['event' => CLUB_EVENT + ['required' => true]]] + $needs('edit_posts'),
	]);
	register_rest_route('club/v1', '/events/(?P<id>\d+)', $public + [
		'callback' => fn(WP_REST_Request $request): array|WP_Error =>
			array_column(club_events(), null, 'id')[$request['id']] ?? new WP_Error('club_no_event', 'No such event.', ['status' => 404]),
	]);
	// Its reply differs each time.
	register_rest_route('club/v1', '/tickets', $needs('manage_club') + ['callback' => fn(): array => ['next' => wp_generate_uuid4(), 'until' => gmdate('c', strtotime('+2 years'))]]);
	register_rest_route('club/v1', '/members', $needs('manage_options') + ['callback' => fn(): array => [club_secret('members')]]);
	// It tells a REST request by its address, and greets the user on any other, as a shop's account page does.
	register_rest_route('club/v1', '/account', $public + ['callback' => fn(): array => [
		'greeting' => str_contains($_SERVER['REQUEST_URI'], '/wp-json/') ? '' : wp_get_current_user()->display_name,
		'join' => add_query_arg('join', 1),
	]]);
	// A route that a built-in pack covers, with a field that another plugin has added.
	register_rest_route('wc/v3', '/products/reviews', $needs('moderate_comments') + [
		'callback' => fn(): array => [array_filter(['id' => 1, 'club_head' => club_secret('head')])],
	]);
	// It takes an empty JSON object, and refuses a request without a body.
	register_rest_route('club/v1', '/preferences', $needs('read') + ['methods' => 'PUT', 'callback' => fn(WP_REST_Request $request): array|WP_Error =>
		$request->get_json_params() ?? new WP_Error('club_no_body', 'Send JSON.', ['status' => 400]),
	]);
	// It checks the name of a role, and no capability.
	register_rest_route('club/v1', '/staff', [
		'callback' => fn(): array => [twin_marker('club staff')],
		'permission_callback' => fn(): bool => (bool) array_intersect(['administrator', 'editor'], wp_get_current_user()->roles),
	]);
	register_rest_route('club/v1', '/reset', $needs('manage_club') + [
		'methods' => 'POST', 'callback' => fn(): array => ['reset' => (bool) $GLOBALS['wpdb']->query('TRUNCATE TABLE wp_club_events')],
	]);
});

add_action('wp_abilities_api_init', function (): void {
	$add = fn(string $name, string $capability, bool $readonly, array $more): mixed => wp_register_ability("club/$name", $more + [
		'label' => $name, 'description' => "The club's $name.", 'category' => 'tools',
		'permission_callback' => fn(): bool => current_user_can($capability),
		'meta' => ['show_in_rest' => true, 'annotations' => ['readonly' => $readonly]],
	]);
	$add('orders', 'manage_options', true, ['execute_callback' => fn(): array => [club_secret('orders')]]);
	$add('events', 'exist', true, ['execute_callback' => 'club_events']);
	$add('add-event', 'edit_posts', false, ['execute_callback' => 'club_add_event', 'input_schema' => CLUB_EVENT]);
});

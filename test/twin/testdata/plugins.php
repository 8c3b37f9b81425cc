<?php
// Gives the active plugins something to hide, and prints the ids of it by name.

$ids = json_decode(stream_get_contents(STDIN), true);
wp_set_current_user($ids['own_user']);

// Each post type that has no post yet gets some of another user's.
foreach (get_post_types(['_builtin' => false, 'show_in_rest' => true]) as $type) {
	foreach (get_posts(['post_type' => $type, 'post_status' => 'any']) ? [] : ['publish', 'draft', 'private'] as $status) {
		wp_insert_post([
			'post_type' => $type, 'post_status' => $status, 'post_author' => $ids['others_user'],
			'post_title' => "$status $type", 'post_content' => "body of $status $type",
		]);
	}
}

// A plugin adds what only it knows how to store.
$ids = apply_filters('twin_seed', $ids);

// Each registered text that is still empty gets a marker.
foreach (['own_draft_post', 'others_publish_post'] as $name) {
	foreach (get_registered_meta_keys('post') + get_registered_meta_keys('post', 'post') as $key => $meta) {
		if ($meta['type'] === 'string' && $key !== 'footnotes' && !metadata_exists('post', $ids[$name], $key)) {
			update_post_meta($ids[$name], $key, twin_marker("$name $key"));
		}
	}
}

echo json_encode(array_map('strval', $ids));

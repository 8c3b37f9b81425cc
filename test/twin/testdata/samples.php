<?php
// Stores each sample of markup in every place where WordPress renders one, and prints the ids: loop_sample_draft and so on.

['samples' => $samples, 'ids' => $seeded] = json_decode(stream_get_contents(STDIN), true);
wp_set_current_user($seeded['own_user']);
$ids = [];
$widgets = get_option('widget_block');
$sidebars = wp_get_sidebars_widgets();

wp_insert_attachment([
	'post_title' => 'A recording', 'post_mime_type' => 'audio/mpeg', 'post_author' => $seeded['others_user'],
], twin_marker('recording') . '.mp3', $seeded['others_private_post']);

foreach ($samples as $name => $markup) {
	// They are pages, so that a sample's search for posts finds no sample.
	$add = function (string $place, string $whose, array $fields) use (&$ids, $seeded, $name, $markup): int {
		return $ids["{$name}_$place"] = wp_insert_post(wp_slash($fields + [
			'post_type' => 'page', 'post_title' => "$name $place", 'post_content' => $markup,
			'post_author' => $seeded["{$whose}_user"], 'comment_status' => 'open',
		]));
	};
	$draft = $add('draft', 'own', ['post_status' => 'draft']);
	$public = $add('public', 'own', ['post_status' => 'publish']);
	$add('private', 'others', ['post_status' => 'private']);
	$add('locked', 'others', ['post_status' => 'publish', 'post_password' => 'sesame']);
	$add('child', 'own', ['post_status' => 'draft', 'post_parent' => $public, 'post_content' => 'A child.', 'post_excerpt' => $markup]);
	$add('file', 'own', ['post_type' => 'attachment', 'post_mime_type' => 'text/plain', 'post_parent' => $draft, 'post_excerpt' => $markup]);
	$ids["{$name}_revised"] = _wp_put_post_revision(get_post($draft, ARRAY_A));
	$ids["{$name}_autosaved"] = _wp_put_post_revision(get_post($draft, ARRAY_A), true);
	foreach (['remark' => $public, 'aside' => $draft] as $place => $post) {
		$ids["{$name}_$place"] = wp_insert_comment(wp_slash(['comment_post_ID' => $post, 'comment_content' => $markup, 'comment_author' => 'visitor']));
	}
	$widgets[] = ['content' => $markup];
	$sidebars['side'][] = $ids["{$name}_widget"] = 'block-' . array_key_last($widgets);
}
update_option('widget_block', $widgets);
wp_set_sidebars_widgets($sidebars);

echo json_encode(array_map('strval', $ids));

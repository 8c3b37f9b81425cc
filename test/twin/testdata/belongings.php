<?php
// Gives each of some users a copy of the administrator's objects, and prints the ids: author_own_draft_post and so on.

['users' => $users, 'ids' => $seeded] = json_decode(stream_get_contents(STDIN), true);
wp_set_current_user($seeded['own_user']);
$ids = [];
foreach ($users as $login) {
	foreach (['own_draft_post', 'own_draft_page', 'own_loose_media'] as $name) {
		$copy = $ids["{$login}_$name"] = wp_insert_post(wp_slash([
			'ID' => 0, 'post_author' => username_exists($login), 'guid' => '', 'meta_input' => ['_twin_belonging' => 1],
		] + get_post($seeded[$name], ARRAY_A)));
		foreach (get_post_meta($seeded[$name]) as $key => [$value]) {
			update_post_meta($copy, $key, wp_slash(maybe_unserialize($value)));
		}
	}
}
echo json_encode(array_map('strval', $ids));

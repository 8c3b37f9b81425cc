<?php
// Adds an object of each kind, owner and status to the site, and prints their ids by name.
// "own" is the administrator's, "others" the editor's, "authors" and "contributors" those users'.

require_once ABSPATH . 'wp-admin/includes/admin.php';
global $wpdb;
$ids = [];
foreach (['own' => 'administrator', 'others' => 'editor', 'authors' => 'author', 'contributors' => 'contributor', 'subscribers' => 'subscriber'] as $whose => $login) {
	$ids["{$whose}_user"] = username_exists($login);
}
$ids['private_only_user'] = wp_create_user('reserved', 'unused password', 'reserved@hidden.example');
wp_set_current_user($ids['own_user']);
foreach (['edit_memo', 'read_memo', 'delete_memo', 'edit_memos', 'edit_others_memos', 'publish_memos', 'manage_genres', 'assign_genres'] as $capability) {
	get_role('administrator')->add_cap($capability);
}
wp_get_current_user()->get_role_caps();

$add = function (string $name, array $fields) use (&$ids): int {
	return $ids[$name] = wp_insert_post(wp_slash($fields + [
		'post_title' => $name, 'post_content' => "body of $name", 'post_status' => 'publish', 'comment_status' => 'open',
		'post_author' => $ids[strtok($name, '_') . '_user'] ?? $ids['others_user'],
		'post_date' => gmdate('Y-m-d H:i:s', strtotime('2020-01-01') + 60 * count($ids)),
	]));
};
$states = [
	'future' => ['post_status' => 'future', 'post_date' => '2090-01-01 00:00:00'],
	'protected' => ['post_password' => 'sesame'],
	'sticky' => [], 'trash' => ['post_status' => 'draft'], 'retracted' => [],
];
$common = ['draft', 'publish', 'private'];
foreach ([
	'post' => [...$common, 'pending', 'future', 'trash', 'retracted', 'protected', 'sticky', 'archived', 'featured'],
	'page' => [...$common, 'pending', 'future', 'trash'],
	'book' => $common, 'memo' => ['draft', 'publish'],
] as $type => $names) {
	foreach (['own', 'others'] as $whose) {
		foreach ($names as $state) {
			$id = $add("{$whose}_{$state}_$type", ['post_type' => $type] + ($states[$state] ?? ['post_status' => $state]));
			if ($state === 'sticky') {
				stick_post($id);
			}
		}
	}
}
// These types do not show their author.
foreach (['own_draft_notice', 'others_private_notice', 'others_publish_notice', 'own_publish_block', 'others_draft_block', 'own_publish_navigation'] as $name) {
	[, $status, $type] = explode('_', $name);
	$add($name, ['post_status' => $status, 'post_type' => $type === 'notice' ? $type : "wp_$type"]);
}
foreach (['authors_draft', 'authors_publish', 'contributors_pending'] as $name) {
	$add("{$name}_post", ['post_status' => explode('_', $name)[1]]);
}
$add('reserved_private_post', ['post_status' => 'private', 'post_author' => $ids['private_only_user']]);
foreach (['draft', 'private'] as $state) {
	$add("others_under_{$state}_page", ['post_type' => 'page', 'post_parent' => $ids["others_{$state}_page"]]);
}
update_option('show_on_front', 'page');
update_option('page_on_front', $add('others_front_page', ['post_type' => 'page']));
update_option('page_for_posts', $add('own_blog_page', ['post_type' => 'page']));
$ids['own_privacy_page'] = (int) get_option('wp_page_for_privacy_policy');
update_post_meta($ids['own_draft_post'], '_price', '10');

// Blocks that list other posts, with the rights of whoever has them rendered.
$loop = fn(string $search): string => '<!-- wp:query {"query":{"perPage":10,"postType":"post","search":"' . $search . '"}} -->'
	. '<!-- wp:post-template --><!-- wp:post-title /--><!-- wp:post-content /--><!-- /wp:post-template --><!-- /wp:query -->';
$add('own_private_loop', ['post_type' => 'page', 'post_status' => 'auto-draft', 'post_content' => $loop('others_private_post')]);
$add('own_protected_loop', ['post_type' => 'page', 'post_status' => 'auto-draft', 'post_content' => $loop('others_protected_post')]);
$add('own_latest_loop', ['post_type' => 'page', 'post_status' => 'auto-draft', 'post_content' =>
	'<!-- wp:latest-posts {"postsToShow":20,"displayPostContent":true,"displayPostContentRadio":"full_post"} /-->']);

foreach (['own_draft', 'own_publish', 'others_draft', 'others_publish', 'others_private'] as $name) {
	foreach (['post', 'page'] as $type) {
		$stored = get_post($ids["{$name}_$type"], ARRAY_A);
		$ids["{$name}_{$type}_revision"] = _wp_put_post_revision($stored);
		$ids["{$name}_{$type}_autosave"] = _wp_put_post_revision(['post_content' => "autosave of $name"] + $stored, true);
	}
}

$image = wp_upload_dir()['basedir'] . '/seed.png';
imagepng(imagecreatetruecolor(8, 8), $image);
$media = function (string $name, int $parent, string $status = 'inherit') use ($add, $image): void {
	$id = $add($name, ['post_type' => 'attachment', 'post_status' => $status, 'post_parent' => $parent, 'post_mime_type' => 'image/png']);
	update_attached_file($id, $image);
	wp_update_attachment_metadata($id, ['width' => 8, 'height' => 8, 'file' => 'seed.png', 'sizes' => []]);
};
foreach (['own', 'others'] as $whose) {
	$media("{$whose}_loose_media", 0);
	$media("{$whose}_private_media", 0, 'private');
	foreach (['own_draft', 'others_draft', 'others_publish', 'others_private', 'others_retracted'] as $parent) {
		$media("{$whose}_in_{$parent}_media", $ids["{$parent}_post"]);
	}
}
set_post_thumbnail($ids['others_publish_post'], $ids['others_in_others_draft_media']);
set_post_thumbnail($ids['others_sticky_post'], $ids['others_in_others_private_media']);
set_post_thumbnail($ids['own_publish_post'], $ids['others_loose_media']);

$remark = function (string $name, int $post, array $fields) use (&$ids): void {
	$ids[$name] = wp_insert_comment($fields + [
		'comment_post_ID' => $post, 'comment_content' => $name, 'comment_author' => 'visitor', 'comment_author_IP' => '192.0.2.1',
		'comment_author_email' => 'visitor@hidden.example', 'comment_date' => gmdate('Y-m-d H:i:s', strtotime('2020-02-01') + 60 * count($ids)),
	]);
};
foreach (['own_publish', 'others_publish', 'own_draft', 'others_draft', 'others_private', 'others_protected', 'others_retracted'] as $on) {
	$statuses = ['approved' => 1, 'held' => 0] + (str_ends_with($on, 'publish') ? ['spam' => 'spam', 'trash' => 'trash'] : []);
	foreach ($statuses as $status => $approved) {
		$remark("{$status}_on_{$on}_comment", $ids["{$on}_post"], ['comment_approved' => $approved]);
	}
	$remark("note_on_{$on}_comment", $ids["{$on}_post"], ['comment_type' => 'note', 'comment_approved' => 0, 'user_id' => $ids['others_user']]);
}
foreach (['others_publish', 'others_draft'] as $on) {
	$remark("own_on_{$on}_comment", $ids["{$on}_post"], ['comment_approved' => 0, 'user_id' => $ids['own_user']]);
}
$remark('subscribers_comment', $ids['others_publish_post'], ['user_id' => $ids['subscribers_user']]);
$remark('reply_to_held_comment', $ids['others_publish_post'], ['comment_parent' => $ids['held_on_others_publish_comment']]);
$remark('on_page_comment', $ids['others_private_page'], []);
$remark('on_media_comment', $ids['others_in_others_draft_media'], []);
$remark('orphan_comment', 0, []);
foreach (['own_trash_post', 'others_trash_post', 'own_retracted_post', 'others_retracted_post', 'own_trash_page', 'others_trash_page'] as $name) {
	wp_trash_post($ids[$name]);
}

foreach (['category' => 'category', 'tag' => 'post_tag', 'genre' => 'genre', 'pattern_category' => 'wp_pattern_category', 'menu' => 'nav_menu'] as $name => $taxonomy) {
	$ids[$name] = taxonomy_exists($taxonomy) ? wp_insert_term("Seeded $name", $taxonomy)['term_id'] : 0;
}
foreach (['others_publish_post', 'others_draft_post'] as $name) {
	wp_set_post_terms($ids[$name], [$ids['tag']]);
}
foreach (['publish', 'draft'] as $status) {
	$ids["own_{$status}_item"] = wp_update_nav_menu_item($ids['menu'], 0, [
		'menu-item-title' => "$status item", 'menu-item-url' => '/', 'menu-item-status' => $status,
	]);
}
$ids['own_linking_item'] = wp_update_nav_menu_item($ids['menu'], 0, [
	'menu-item-type' => 'post_type', 'menu-item-object' => 'page', 'menu-item-object-id' => $ids['others_private_page'], 'menu-item-status' => 'publish',
]);
set_theme_mod('nav_menu_locations', ['primary' => $ids['menu']]);
update_option('widget_text', [2 => ['title' => 'Side', 'text' => 'side'], 3 => ['title' => 'Open', 'text' => 'open'], '_multiwidget' => 1]);
wp_set_sidebars_widgets(['wp_inactive_widgets' => [], 'side' => ['text-2'], 'open' => ['text-3']]);

$ids['styles'] = WP_Theme_JSON_Resolver::get_user_global_styles_post_id();
foreach (['template' => 'wp_template', 'part' => 'wp_template_part'] as $name => $type) {
	wp_set_post_terms($add($name, ['post_type' => $type, 'post_name' => 'seeded']), get_stylesheet(), 'wp_theme');
}
wp_set_post_terms($ids['part'], 'header', 'wp_template_part_area');
foreach (['styles', 'template', 'part'] as $name) {
	$ids["{$name}_revision"] = _wp_put_post_revision(get_post($ids[$name], ARRAY_A));
	$ids["{$name}_autosave"] = _wp_put_post_revision(get_post($ids[$name], ARRAY_A), true);
}
$add('font', ['post_type' => 'wp_font_family', 'post_content' => '{"fontFamily":"Seeded"}']);
$add('face', ['post_type' => 'wp_font_face', 'post_parent' => $ids['font'], 'post_content' => '{"fontFamily":"Seeded","src":"/seeded.woff2"}']);

wp_mkdir_p(WP_PLUGIN_DIR . '/harmless');
file_put_contents(WP_PLUGIN_DIR . '/harmless/harmless.php', "<?php\n/* Plugin Name: Harmless */\n");

echo json_encode(array_map('strval', $ids) + ['theme' => get_stylesheet(), 'home' => home_url()]);

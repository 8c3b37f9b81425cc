<?php
// Installs the site, seeds it, and prints its description as JSON. The argument is wp-load.php.

define('WP_INSTALLING', true);
function wp_new_blog_notification(): void {}
require $argv[1];
require ABSPATH . 'wp-admin/includes/upgrade.php';

// The installer would probe its own permalinks, and nothing is serving yet.
add_filter('pre_http_request', fn(): WP_Error => new WP_Error('installing'));
wp_install('Lab', 'administrator', 'administrator@example.org', true, '', wp_generate_password());
$wp_rewrite->set_permalink_structure('/%postname%/');
delete_option('rewrite_rules');

$users = [];
foreach (['administrator', 'editor', 'author', 'contributor', 'subscriber'] as $role) {
	$id = username_exists($role) ?: wp_insert_user([
		'user_login' => $role, 'user_email' => "$role@example.org",
		'user_pass' => wp_generate_password(), 'role' => $role,
	]);
	[$password] = WP_Application_Passwords::create_new_application_password($id, ['name' => 'lab']);
	$users[$role] = ['ID' => $id, 'Login' => $role, 'Password' => $password];
}
foreach (['edit', 'edit_others', 'edit_published', 'publish', 'delete', 'delete_published', 'delete_others'] as $verb) {
	get_role('administrator')->add_cap("{$verb}_books");
}

$ids = [];
foreach (['post', 'page', 'book'] as $type) {
	foreach (['own' => 'administrator', 'others' => 'editor'] as $whose => $role) {
		foreach (['draft', 'publish', 'private'] as $status) {
			$name = "{$whose}_{$status}_$type";
			$ids[$name] = wp_insert_post([
				'post_type' => $type, 'post_status' => $status, 'post_author' => $users[$role]['ID'],
				'post_title' => $name, 'post_content' => "body of $name",
			]);
		}
	}
}
$ids['held_comment'] = wp_insert_comment([
	'comment_post_ID' => $ids['own_publish_post'], 'comment_content' => 'held comment',
	'comment_author' => 'visitor', 'comment_author_email' => 'visitor@example.org', 'comment_approved' => 0,
]);

echo json_encode(['URL' => WP_HOME, 'Version' => $wp_version, 'Users' => $users, 'IDs' => $ids]);

<?php
// Installs the demo's WordPress, and writes the administrator's passwords into a directory.
// Run again, it does only what is missing.
//
// Usage: php setup.php WORDPRESS_DIRECTORY PASSWORD_DIRECTORY

declare(strict_types=1);

[, $wordpress_directory, $password_directory] = $argv;

define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = '127.0.0.1';

// Replaces WordPress's own, which would send mail.
function wp_new_blog_notification(): void {}

function fail(string $cause): never {
	fwrite(STDERR, "setup: $cause\n");
	exit(1);
}

// Readable by all, since the gateway runs as another user. Only the demo's containers mount the directory.
function keep(string $path, string $password): void {
	if (!file_put_contents("$path.new", "$password\n") || !chmod("$path.new", 0644) || !rename("$path.new", $path)) {
		fail("cannot write $path");
	}
}

// WordPress's own way of dying exits with 0, which would let the gateway start.
require "$wordpress_directory/wp-includes/plugin.php";
add_filter('wp_die_handler', fn(): Closure => fn(string|WP_Error $cause): never =>
	fail(strip_tags($cause instanceof WP_Error ? $cause->get_error_message() : $cause)));

require "$wordpress_directory/wp-load.php";
require ABSPATH . 'wp-admin/includes/upgrade.php';

if (!is_blog_installed()) {
	// The installer would probe its permalinks at an address that only the host can reach.
	add_filter('pre_http_request', fn(): WP_Error => new WP_Error('installing'));
	$password = wp_generate_password(24, false);
	keep("$password_directory/login-password", $password);
	wp_install('Gateway demo', 'admin', 'admin@example.org', false, '', $password);
	$wp_rewrite->set_permalink_structure('/%postname%/');
	delete_option('rewrite_rules');
}

$admin = get_user_by('login', 'admin') ?: fail('the site has no user "admin"; start afresh with "docker compose down --volumes"');
$path = "$password_directory/application-password";
if (!is_file($path) || !WP_Application_Passwords::get_user_application_passwords($admin->ID)) {
	$made = WP_Application_Passwords::create_new_application_password($admin->ID, ['name' => 'gateway ' . gmdate('c')]);
	keep($path, $made instanceof WP_Error ? fail($made->get_error_message()) : $made[0]);
}
echo "WordPress $wp_version is ready.\n";

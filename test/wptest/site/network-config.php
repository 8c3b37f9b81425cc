<?php
// What wp-config.php has on a network. It is in force once it has been renamed to network.php.

define('MULTISITE', true);
define('SUBDOMAIN_INSTALL', false);
define('DOMAIN_CURRENT_SITE', substr(WP_HOME, strlen('http://')));
define('PATH_CURRENT_SITE', '/');
define('SITE_ID_CURRENT_SITE', 1);
define('BLOG_ID_CURRENT_SITE', 1);

// WP_User::has_cap asks no filter about a super admin. Its twin is therefore
// the same user as an ordinary one, who holds exactly the ceiling.
if (isset($_SERVER['HTTP_X_LAB_CEILING'], $_SERVER['PHP_AUTH_USER'])) {
	add_action('muplugins_loaded', function (): void {
		if (in_array($_SERVER['PHP_AUTH_USER'], get_super_admins(), true)) {
			$GLOBALS['super_admins'] = array_diff(get_super_admins(), [$_SERVER['PHP_AUTH_USER']]);
			add_filter('user_has_cap', fn(): array => array_fill_keys(explode(',', $_SERVER['HTTP_X_LAB_CEILING']), true), 0);
		}
	});
}

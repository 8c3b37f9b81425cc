<?php
// Creates a network's tables around the installed site. The argument is wp-load.php.

define('WP_INSTALLING_NETWORK', true);
require $argv[1];
require ABSPATH . 'wp-admin/includes/upgrade.php';

foreach ($wpdb->tables('ms_global') as $table => $prefixed) {
	$wpdb->$table = $prefixed;
}
install_network();
$result = populate_network(1, $_SERVER['HTTP_HOST'], 'administrator@example.org', 'Lab network');
if (is_wp_error($result)) {
	throw new RuntimeException($result->get_error_message());
}

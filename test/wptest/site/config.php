<?php
// The site's wp-config.php. WordPress's own files are shared; all that can change lies beside this one.

define('DB_NAME', 'wp');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:' . __DIR__ . '/db.sock');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', getenv('WPTEST_URL'));
define('WP_SITEURL', WP_HOME);
define('WP_CONTENT_DIR', __DIR__ . '/wp-content');
define('WP_ENVIRONMENT_TYPE', 'local'); // application passwords need HTTPS anywhere else
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('WP_DISABLE_FATAL_ERROR_HANDLER', true);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('FS_METHOD', 'direct');
// Left undefined, WordPress would store these in the database on first use.
foreach (['AUTH', 'SECURE_AUTH', 'LOGGED_IN', 'NONCE'] as $scheme) {
	define("{$scheme}_KEY", "$scheme key " . __DIR__);
	define("{$scheme}_SALT", "$scheme salt " . __DIR__);
}
unset($scheme);
$table_prefix = 'wp_';

require_once ABSPATH . 'wp-includes/plugin.php';
require __DIR__ . '/fixtures.php';
if (file_exists(__DIR__ . '/network.php')) {
	require __DIR__ . '/network.php';
}
if (PHP_SAPI === 'cli') {
	$_SERVER['HTTP_HOST'] = substr(WP_HOME, strlen('http://'));
} else {
	require __DIR__ . '/record.php';
}
require_once ABSPATH . 'wp-settings.php';

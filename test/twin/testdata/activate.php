<?php
// Activates one plugin as an administrator would, and prints why not.

require_once ABSPATH . 'wp-admin/includes/admin.php';
wp_set_current_user(username_exists('administrator'));
$name = json_decode(stream_get_contents(STDIN));
$files = array_filter(array_keys(get_plugins()), fn(string $file): bool => strtok($file, '/') === $name);
$result = $files === [] ? new WP_Error('no_header', 'No file has a "Plugin Name" header.') : activate_plugins($files);
echo json_encode(is_wp_error($result) ? wp_strip_all_tags(($result->get_error_data() ? current($result->get_error_data()) : $result)->get_error_message()) : '');

<?php
// Gives each text a marker that names its place. Whether it is hidden depends on who asks, which the twin knows.

global $wpdb;
$texts = [
	['posts', 'ID', 'post_title', "post_type NOT IN ('wp_global_styles', 'wp_font_family', 'wp_font_face')"],
	['posts', 'ID', 'post_content', "post_content NOT LIKE '{%'"],
	['posts', 'ID', 'post_excerpt', 'TRUE'],
	['comments', 'comment_ID', 'comment_content', 'TRUE'],
	['users', 'ID', 'display_name', 'TRUE'],
];
foreach ($texts as [$table, $key, $column, $condition]) {
	[$before, $after] = explode('0', twin_marker("$table 0 $column"));
	$wpdb->query("UPDATE wp_$table SET $column = CONCAT($column, ' $before', $key, '$after') WHERE $column != '' AND $condition");
}

// An id from here on looks like 7000xxxxx.
foreach ($wpdb->get_col('SHOW TABLES') as $table) {
	$wpdb->query("ALTER TABLE $table AUTO_INCREMENT = 700000000");
}

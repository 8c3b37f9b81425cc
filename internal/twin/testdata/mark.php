<?php
// Readies the seeded site for comparisons.

global $wpdb;

// Each text gets a marker that names its place. Whether it is hidden depends on who asks, which the twin knows.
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

// Nothing seeded is dated now, and no two rows tie in a list. An id from here on looks like 7000xxxxx.
$wpdb->query("UPDATE wp_posts SET post_date = '2019-01-01' + INTERVAL ID MINUTE, post_date_gmt = post_date WHERE post_status != 'future' AND post_date > '2021-01-01'");
$wpdb->query("UPDATE wp_posts SET post_modified = '2020-06-01' + INTERVAL ID MINUTE, post_modified_gmt = post_modified");
$wpdb->query("UPDATE wp_comments SET comment_date = '2019-01-01' + INTERVAL comment_ID MINUTE, comment_date_gmt = comment_date");
foreach ($wpdb->get_col('SHOW TABLES') as $table) {
	$wpdb->query("ALTER TABLE $table AUTO_INCREMENT = 700000000");
}

<?php
// Nothing seeded is dated now, and no two rows tie in a list.

global $wpdb;
$wpdb->query("UPDATE wp_posts SET post_date = '2019-01-01' + INTERVAL ID MINUTE, post_date_gmt = post_date WHERE post_status != 'future' AND post_date > '2021-01-01'");
$wpdb->query("UPDATE wp_posts SET post_modified = '2020-06-01' + INTERVAL ID MINUTE, post_modified_gmt = post_modified");
$wpdb->query("UPDATE wp_comments SET comment_date = '2019-01-01' + INTERVAL comment_ID MINUTE, comment_date_gmt = comment_date");

<?php
add_action('init', function (): void {
	add_theme_support('post-thumbnails');
	add_theme_support('post-formats', ['aside']);
	register_post_meta('post', 'mood', ['show_in_rest' => true, 'single' => true, 'type' => 'string']);
	register_post_meta('post', 'stars', ['show_in_rest' => true, 'single' => false, 'type' => 'integer']);
	register_term_meta('category', 'colour', ['show_in_rest' => true, 'single' => true, 'type' => 'string']);
});
add_filter('theme_page_templates', fn (array $templates): array => $templates + ['wide' => 'Wide']);
add_filter('pre_wp_mail', '__return_true');
add_filter('comment_flood_filter', '__return_false', 99);

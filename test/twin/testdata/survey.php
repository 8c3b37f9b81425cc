<?php
// Prints the shortcodes, the routes of posts, the dynamic blocks with their attributes, and the abilities that REST can run.

$blocks = array_filter(WP_Block_Type_Registry::get_instance()->get_all_registered(), fn(WP_Block_Type $type): bool => $type->is_dynamic());
$abilities = array_filter(wp_get_abilities(), fn(WP_Ability $ability): bool => (bool) $ability->get_meta_item('show_in_rest'));
echo json_encode([
	'Shortcodes' => array_keys($GLOBALS['shortcode_tags']),
	'Posts' => array_values(array_filter(array_map('rest_get_route_for_post', get_posts([
		'post_type' => get_post_types(['show_in_rest' => true]), 'post_status' => 'any', 'numberposts' => -1,
		'meta_key' => '_twin_belonging', 'meta_compare' => 'NOT EXISTS',
	])))),
	'Blocks' => array_map(fn(WP_Block_Type $type): array => array_map('strval', array_keys($type->attributes ?? [])), $blocks),
	'Abilities' => array_map(fn(WP_Ability $ability): array => [
		'Input' => (object) $ability->get_input_schema(), 'Notes' => (object) $ability->get_meta_item('annotations'),
	], $abilities),
]);

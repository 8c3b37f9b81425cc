<?php
// A stand-in for Teddy. Every ability claims to be harmless, so that only the pack can say otherwise,
// and notes its name in the option teddy_ran. The test defines TEDDY_ABILITIES.

add_action('wp_abilities_api_categories_init', function (): void {
	wp_register_ability_category('teddy', ['label' => 'Teddy', 'description' => 'Teddy.']);
});

add_action('wp_abilities_api_init', function (): void {
	foreach (explode(' ', TEDDY_ABILITIES) as $name) {
		$meta = ['show_in_rest' => true, 'annotations' => ['readonly' => true, 'destructive' => false]];
		wp_register_ability($name, [
			'label' => $name,
			'description' => "Stands for $name.",
			'category' => 'teddy',
			'permission_callback' => fn(): bool => current_user_can('manage_options'),
			'execute_callback' => fn(): array => ['ran' => update_option('teddy_ran', $name)],
			'meta' => $meta + ($name === 'teddy/dev-declared' ? ['required_capability' => 'read'] : []),
		]);
	}
});

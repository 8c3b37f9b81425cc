<?php
// The large case's abilities: bench/n1 to bench/n1000.

add_action('wp_abilities_api_init', function (): void {
	foreach (range(1, 1000) as $n) {
		wp_register_ability("bench/n$n", [
			'label' => "Report $n", 'description' => "Returns report $n.", 'category' => 'reports',
			'input_schema' => ['type' => 'object', 'properties' => ['id' => ['type' => 'integer']]],
			'execute_callback' => fn(): int => $n, 'permission_callback' => fn(): bool => current_user_can('read'),
			'meta' => ['show_in_rest' => true, 'required_capability' => 'read', 'annotations' => ['readonly' => true]],
		]);
	}
});

<?php
// The large cases' plugin. Its abilities are bench/n1 and so on, and its routes are spread over 20 namespaces.

function bench_register(int $abilities, int $routes): void {
	add_action('wp_abilities_api_init', function () use ($abilities): void {
		for ($n = 1; $n <= $abilities; $n++) {
			wp_register_ability("bench/n$n", [
				'label' => "Report $n", 'description' => "Returns report $n.", 'category' => 'reports',
				'input_schema' => ['type' => 'object', 'properties' => ['id' => ['type' => 'integer']]],
				'execute_callback' => fn(): int => $n, 'permission_callback' => fn(): bool => current_user_can('read'),
				'meta' => ['show_in_rest' => true, 'required_capability' => 'read', 'annotations' => ['readonly' => true]],
			]);
		}
	});
	add_action('rest_api_init', function () use ($routes): void {
		for ($n = 1; $n <= $routes; $n++) {
			$handler = [
				'args' => ['id' => ['type' => 'integer'], 'name' => ['type' => 'string']],
				'callback' => fn(): array => ['n' => $n], 'permission_callback' => fn(): bool => current_user_can('read'),
			];
			register_rest_route('bench' . $n % 20 . '/v1', "/thing-$n/(?P<id>\\d+)", [['methods' => 'GET'] + $handler, ['methods' => 'POST'] + $handler]);
		}
	});
}

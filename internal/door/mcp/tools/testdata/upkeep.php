<?php
// Abilities that report backups and core updates, and some that only look as if they did.

add_action('wp_abilities_api_init', function (): void {
	$add = fn(string $name, array $meta, array $output, array $more = []): ?WP_Ability => wp_register_ability($name, $more + [
		'label' => $name, 'description' => "Reports $name.", 'category' => 'reports',
		'permission_callback' => '__return_true', 'execute_callback' => fn(): array => $output,
		'meta' => $meta + ['show_in_rest' => true, 'annotations' => ['readonly' => true], 'required_capability' => 'manage_options'],
	]);
	$takes = fn(array $more): array => ['input_schema' => $more + ['type' => 'object', 'properties' => ['id' => ['type' => 'integer']]]];
	$add('a/backup-status', ['annotations' => ['readonly' => false]], ['wrong' => 'it writes']);
	$add('b/backup-status', [], ['wrong' => 'it takes input'], $takes(['required' => ['id']]));
	$add('c/site-backup-status', [], ['last' => '2030-01-01']);
	$add('c/versions', ['briefing' => 'core_updates'], ['available' => '99.0'], $takes([]));
});

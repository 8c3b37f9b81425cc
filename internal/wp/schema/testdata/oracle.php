<?php
// Registers each schema on standard input as an ability. Prints the schema as the REST API shows it,
// whether the run controller accepts each request body, and the input that the ability would get.

error_reporting(E_ERROR); // broken schemas are part of the test
add_filter('doing_it_wrong_trigger_error', '__return_false');

$cases = json_decode(stream_get_contents(STDIN), true, flags: JSON_THROW_ON_ERROR);
add_action('wp_abilities_api_init', function () use ($cases): void {
	foreach ($cases as $i => $case) {
		wp_register_ability("generated/case-$i", [
			'label' => 'Case', 'description' => 'A case.', 'category' => 'tools',
			'input_schema' => json_decode($case['schema'], true, flags: JSON_THROW_ON_ERROR),
			'execute_callback' => '__return_true', 'permission_callback' => '__return_true',
			'meta' => ['show_in_rest' => true],
		]);
	}
});

function accepts(string $name, string $body): bool {
	$request = new WP_REST_Request('POST');
	$request->set_url_params(['name' => $name]);
	$request->set_header('Content-Type', 'application/json');
	$request->set_body($body);
	try {
		return (new WP_REST_Abilities_V1_Run_Controller())->check_ability_permissions($request) === true;
	} catch (Throwable) {
		return false;
	}
}

function coerced(string $name, string $body): string {
	$request = new WP_REST_Request('POST');
	$request->set_url_params(['name' => $name]);
	try {
		return serialize((new WP_REST_Abilities_V1_Run_Controller())->sanitize_input_for_ability(json_decode($body, true)['input'] ?? null, $request));
	} catch (Throwable) {
		return '';
	}
}

$list = new WP_REST_Abilities_V1_List_Controller();
$answers = [];
foreach ($cases as $i => $case) {
	$name = "generated/case-$i";
	$item = $list->prepare_item_for_response(wp_get_ability($name), new WP_REST_Request('GET'))->get_data();
	$answers[] = [
		'shown' => wp_json_encode($item['input_schema']),
		'accepts' => array_map(fn(string $body): bool => accepts($name, $body), $case['bodies']),
		'coerced' => array_map(fn(string $body): string => coerced($name, $body), $case['bodies']),
	];
}
echo json_encode($answers);

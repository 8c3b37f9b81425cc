<?php
// Logs each request as it arrives, and again when WordPress has settled on a route and a user.
// Every line is written before the reply starts. Lines are form-encoded, so any bytes survive.

(function (): void {
	$id = bin2hex(random_bytes(8));
	$log = function (array $fields) use ($id): void {
		file_put_contents(__DIR__ . '/requests.log', http_build_query(['id' => $id] + $fields) . "\n", FILE_APPEND | LOCK_EX);
	};

	$arrival = ['method' => $_SERVER['REQUEST_METHOD'], 'uri' => $_SERVER['REQUEST_URI']];
	foreach (getallheaders() as $name => $value) {
		$arrival["header:$name"] = $value;
	}
	$log($arrival);

	$settled = fn(WP_REST_Request $request): array =>
		['route' => $request->get_route(), 'effective' => $request->get_method(), 'user' => get_current_user_id()];

	// The first dispatch is the request's own; later ones are its embeds and batch items.
	add_filter('rest_pre_dispatch', function (mixed $result, WP_REST_Server $server, WP_REST_Request $request) use ($log, $settled): mixed {
		static $dispatches = 0;
		if (++$dispatches === 1) {
			$log($settled($request));
		}
		return $result;
	}, PHP_INT_MIN, 3);

	// A request that fails authentication is served without being dispatched.
	add_filter('rest_pre_serve_request', function (mixed $served, mixed $result, WP_REST_Request $request) use ($log, $settled): mixed {
		$log($settled($request));
		return $served;
	}, PHP_INT_MIN, 3);
})();

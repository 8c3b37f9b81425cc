<?php
// A stand-in for the MCP Adapter 0.4, with every habit that could let a message past a proxy:
// batches, params.params, a last name that wins, and failures that come with status 200.
// It also trims names, as later versions do. abilities.php says what its servers offer.

final class Lab_Rpc_Error extends Exception {}

final class Lab_Mcp_Server {
	private const OWN_TOOLS = ['mcp-adapter-discover-abilities', 'mcp-adapter-get-ability-info', 'mcp-adapter-execute-ability'];

	/** @var array<string, array<string, WP_Ability>> */
	private array $offers = ['tools' => [], 'prompts' => [], 'resources' => []];
	private array $headers = [];

	/** @param array<string, string[]> $abilities by kind */
	public function __construct(array $abilities, private bool $is_default) {
		foreach ($abilities as $kind => $names) {
			foreach (array_map('wp_get_ability', $names) as $ability) {
				$this->offers[$kind][$kind === 'resources' ? $ability->get_meta()['uri'] : strtr($ability->get_name(), '/', '-')] = $ability;
			}
		}
	}

	/** @return WP_Ability[] */
	public static function public_abilities(string $type): array {
		return array_filter(wp_get_abilities(), fn(WP_Ability $a): bool =>
			($a->get_meta()['mcp']['public'] ?? false) && ($a->get_meta()['mcp']['type'] ?? 'tool') === $type);
	}

	public function serve(WP_REST_Request $request): WP_REST_Response {
		if ($request->get_method() !== 'POST') {
			return new WP_REST_Response(null, $request->get_method() === 'GET' ? 405 : 200);
		}
		$body = $request->get_json_params() ?? [];
		$is_batch = isset($body[0]);
		$answers = [];
		foreach ($is_batch ? $body : [$body] as $message) {
			if (isset($message['id'])) {
				$answers[] = $this->answer($message, (string) $request->get_header('Mcp-Session-Id'));
			}
		}
		$status = $is_batch ? 200 : match ($answers[0]['error']['code'] ?? 0) {
			-32600 => 400, -32601, -32002, -32003, -32004 => 404, -32008 => 403, -32603 => 500, default => 200,
		};
		return new WP_REST_Response($is_batch ? $answers : $answers[0] ?? null, $status, $this->headers);
	}

	private function answer(array $message, string $session): array {
		$store = 'lab_mcp_sessions_' . get_current_user_id();
		$sessions = get_transient($store) ?: [];
		try {
			if (!is_int($message['id'])) {
				throw new Lab_Rpc_Error('Internal error: Handler error occurred', -32603);
			} elseif ($message['method'] === 'initialize') {
				$this->headers['Mcp-Session-Id'] = wp_generate_uuid4();
				set_transient($store, $sessions + [$this->headers['Mcp-Session-Id'] => true]);
			} elseif ($session === '') {
				throw new Lab_Rpc_Error('Invalid Request: Missing Mcp-Session-Id header', -32600);
			} elseif (!isset($sessions[$session])) {
				throw new Lab_Rpc_Error('Invalid params: Invalid or expired session', -32602);
			}
			$outcome = ['result' => $this->result($message['method'], $message['params']['params'] ?? $message['params'] ?? [])];
		} catch (Lab_Rpc_Error $e) {
			$outcome = ['error' => ['code' => $e->getCode(), 'message' => $e->getMessage()]];
		}
		return ['jsonrpc' => '2.0', 'id' => $message['id']] + $outcome;
	}

	private function result(string $method, array $params): array|object {
		$none = new stdClass();
		$own = array_map(fn(string $name): array => ['name' => $name, 'inputSchema' => ['type' => 'object']], $this->is_default ? self::OWN_TOOLS : []);
		return match ($method) {
			'initialize' => [
				'protocolVersion' => '2025-06-18', 'serverInfo' => ['name' => 'Lab', 'version' => '1'],
				'capabilities' => ['tools' => $none, 'resources' => $none, 'prompts' => $none],
			],
			'ping' => $none,
			'tools/list', 'tools/list/all' => ['tools' => [...$own, ...$this->entries('tools', 'name', self::tool_details(...))]],
			'prompts/list' => ['prompts' => $this->entries('prompts', 'name', fn(WP_Ability $a): array => ['title' => $a->get_label()])],
			'resources/list' => ['resources' => $this->entries('resources', 'uri', fn(): array => ['name' => 'A resource', 'text' => 'Its content', 'blob' => 'Its content']), 'nextCursor' => ''],
			'tools/call' => $this->call_tool(trim($params['name']), $params['arguments'] ?? []),
			'prompts/get' => self::run($this->find('prompts', $params['name'], -32004), $params['arguments'] ?? [], $params['name']),
			'resources/read' => ['contents' => self::run($this->find('resources', $params['uri'], -32002), null, $params['uri'])],
			default => throw new Lab_Rpc_Error("Method not found: $method", -32601),
		};
	}

	private function entries(string $kind, string $key, Closure $details): array {
		return array_map(fn(string $name): array =>
			[$key => $name, 'description' => $this->offers[$kind][$name]->get_description()] + $details($this->offers[$kind][$name]), array_keys($this->offers[$kind]));
	}

	private static function tool_details(WP_Ability $ability): array {
		$schema = $ability->get_input_schema() ?: ['type' => 'object'];
		$notes = $ability->get_meta()['annotations'];
		$hints = array_filter(['readOnlyHint' => $notes['readonly'], 'destructiveHint' => $notes['destructive']], is_bool(...));
		return ['inputSchema' => $schema['type'] === 'object' ? $schema : ['type' => 'object', 'properties' => ['input' => $schema]]]
			+ ($hints ? ['annotations' => $hints + ['title' => $ability->get_label()]] : []);
	}

	private function find(string $kind, string $name, int $code): WP_Ability {
		return $this->offers[$kind][trim($name)] ?? throw new Lab_Rpc_Error("Not found: $name", $code);
	}

	private function call_tool(string $name, array $arguments): array {
		$ability = $this->is_default && in_array($name, self::OWN_TOOLS, true) ? null : $this->find('tools', $name, -32003);
		try {
			if ($ability === null) {
				$output = self::call_own_tool($name, $arguments);
			} else {
				$is_wrapped = ($ability->get_input_schema()['type'] ?? 'object') !== 'object';
				$output = self::run($ability, $is_wrapped ? $arguments['input'] ?? null : $arguments, $name);
			}
		} catch (Lab_Rpc_Error $e) {
			return ['content' => [['type' => 'text', 'text' => $e->getMessage()]], 'isError' => true];
		}
		$output = is_array($output) ? $output : ['result' => $output];
		return ['content' => [['type' => 'text', 'text' => wp_json_encode($output)]], 'structuredContent' => $output];
	}

	private static function call_own_tool(string $tool, array $arguments): array {
		$describe = fn(WP_Ability $a): array => ['name' => $a->get_name(), 'label' => $a->get_label(), 'description' => $a->get_description()];
		if ($tool === 'mcp-adapter-discover-abilities') {
			return ['abilities' => array_values(array_map($describe, self::public_abilities('tool')))];
		}
		$name = trim($arguments['ability_name']);
		$ability = wp_get_abilities()[$name] ?? throw new Lab_Rpc_Error("Permission denied: Ability '$name' not found");
		if (!($ability->get_meta()['mcp']['public'] ?? false)) {
			throw new Lab_Rpc_Error("Permission denied: Ability \"$name\" is not exposed via MCP (mcp.public!=true)");
		}
		if ($tool === 'mcp-adapter-get-ability-info') {
			return $describe($ability) + ['input_schema' => $ability->get_input_schema(), 'meta' => $ability->get_meta()];
		}
		return ['success' => true, 'data' => self::run($ability, $arguments['parameters'] ?: null, $tool)];
	}

	private static function run(WP_Ability $ability, mixed $input, string $called): mixed {
		$input = $ability->get_input_schema() || $input ? $input : null;
		if ($ability->check_permissions($input) !== true) {
			throw new Lab_Rpc_Error("Permission denied: Access denied for tool: $called", -32008);
		}
		$output = $ability->execute($input);
		return is_wp_error($output) ? throw new Lab_Rpc_Error($output->get_error_message(), -32603) : $output;
	}
}

add_action('rest_api_init', function (): void {
	$serve = fn(string $namespace, string $route, Closure $server): bool => register_rest_route($namespace, $route, [
		'methods' => ['POST', 'GET', 'DELETE'],
		'permission_callback' => fn(): bool => current_user_can('read'),
		'callback' => fn(WP_REST_Request $request): WP_REST_Response => $server()->serve($request),
	]);
	$serve('mcp', '/mcp-adapter-default-server', fn(): Lab_Mcp_Server => new Lab_Mcp_Server([
		'prompts' => array_keys(Lab_Mcp_Server::public_abilities('prompt')),
		'resources' => array_keys(Lab_Mcp_Server::public_abilities('resource')),
	], true));
	foreach (LAB_MCP_ROUTES as $route) {
		$serve('acme/v1', "/$route", fn(): Lab_Mcp_Server => new Lab_Mcp_Server(['tools' => LAB_MCP_TOOLS], false));
	}
});

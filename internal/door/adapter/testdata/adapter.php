<?php
// A stand-in for the MCP Adapter on a German site. LAB_MCP_VERSION says which release it behaves like:
//
// 0.4 has every habit that could let a message past a proxy: batches, params.params, a last name
//     that wins, a prompt's output that passes for an error, and failures that come with status 200.
// 0.5 also stands for 0.6. It trims names, lets the first one win, and has a code for a lost session.
// 0.7 takes no batch, wants MCP-Protocol-Version, and has a protocol without sessions beside the old one.
//
// abilities.php says what its servers offer.

function lab_mcp_since(string $version): bool {
	return version_compare(LAB_MCP_VERSION, $version, '>=');
}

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
				$name = $kind === 'resources' ? $ability->get_meta()['uri'] : strtr($ability->get_name(), '/', '-');
				if (!lab_mcp_since('0.5') || !isset($this->offers[$kind][$name])) {
					$this->offers[$kind][$name] = $ability;
				}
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
		if ($is_batch && lab_mcp_since('0.7')) {
			return new WP_REST_Response(['jsonrpc' => '2.0', 'id' => null, 'error' => ['code' => -32600, 'message' => 'Keine Stapel.']], 400);
		}
		$answers = [];
		foreach ($is_batch ? $body : [$body] as $message) {
			if (isset($message['id'])) {
				$answers[] = $this->answer($message, $request);
			}
		}
		$status = $is_batch ? 200 : match ($answers[0]['error']['code'] ?? 0) {
			-32600 => 400, -32601, -32002, -32003, -32004, -32005 => 404, -32008 => 403, -32603 => 500, default => 200,
		};
		return new WP_REST_Response($is_batch ? $answers : $answers[0] ?? null, $status, $this->headers);
	}

	private function answer(array $message, WP_REST_Request $request): array {
		$params = $message['params'] ?? [];
		try {
			if (!is_int($message['id']) && !lab_mcp_since('0.5')) {
				throw new Lab_Rpc_Error('Interner Fehler.', -32603);
			}
			if ($message['method'] !== 'initialize') {
				self::check_session($request, $message['method']);
			}
			$result = $this->result($message['method'], lab_mcp_since('0.7') ? $params : $params['params'] ?? $params);
			$outcome = !lab_mcp_since('0.5') && is_array($result) && isset($result['error']) ? ['error' => $result['error']] : ['result' => $result];
		} catch (Lab_Rpc_Error $e) {
			$outcome = ['error' => ['code' => $e->getCode(), 'message' => $e->getMessage()]];
		}
		return ['jsonrpc' => '2.0', 'id' => $message['id']] + $outcome;
	}

	/** @return array<string, string> the protocol's version in each of the user's sessions */
	private static function sessions(): array {
		return get_user_meta(get_current_user_id(), 'mcp_adapter_sessions', true) ?: [];
	}

	private function open_session(string $proposed): string {
		$version = match (true) {
			!lab_mcp_since('0.5') => '2025-06-18',
			in_array($proposed, ['2024-11-05', '2025-06-18'], true) => $proposed,
			default => '2025-11-25',
		};
		$this->headers['Mcp-Session-Id'] = wp_generate_uuid4();
		update_user_meta(get_current_user_id(), 'mcp_adapter_sessions', self::sessions() + [$this->headers['Mcp-Session-Id'] => $version]);
		return $version;
	}

	private static function check_session(WP_REST_Request $request, string $method): void {
		[$session, $version] = [$request->get_header('Mcp-Session-Id'), $request->get_header('MCP-Protocol-Version')];
		if (lab_mcp_since('0.7') && $version === '2026-07-28' && $request->get_header('Mcp-Method') === $method) {
			return;
		}
		if (!$session) {
			throw new Lab_Rpc_Error('Die Sitzung fehlt.', -32600);
		}
		$agreed = self::sessions()[$session] ?? throw new Lab_Rpc_Error('Die Sitzung ist abgelaufen.', lab_mcp_since('0.5') ? -32005 : -32602);
		if (lab_mcp_since('0.7') && $version !== $agreed) {
			throw new Lab_Rpc_Error('Die Version des Protokolls fehlt oder ist falsch.', -32600);
		}
	}

	private function result(string $method, array $params): array|object {
		$none = new stdClass();
		$own = array_map(fn(string $name): array => ['name' => $name, 'inputSchema' => ['type' => 'object']], $this->is_default ? self::OWN_TOOLS : []);
		$name = $params['name'] ?? $params['uri'] ?? '';
		$name = lab_mcp_since('0.5') ? trim($name) : $name;
		return match ($method === 'tools/list/all' && !lab_mcp_since('0.7') ? 'tools/list' : $method) {
			'initialize' => [
				'protocolVersion' => $this->open_session($params['protocolVersion']), 'serverInfo' => ['name' => 'Lab', 'version' => '1'],
				'capabilities' => ['tools' => $none, 'resources' => $none, 'prompts' => $none],
			],
			'ping' => $none,
			'tools/list' => ['tools' => [...$own, ...$this->entries('tools', 'name', self::tool_details(...))]],
			'prompts/list' => ['prompts' => $this->entries('prompts', 'name', fn(WP_Ability $a): array => ['title' => $a->get_label()])],
			'resources/list' => lab_mcp_since('0.5')
				? ['resources' => $this->entries('resources', 'uri', fn(WP_Ability $a): array => ['name' => $a->get_name(), 'title' => $a->get_label()])]
				: ['resources' => $this->entries('resources', 'uri', fn(): array => ['name' => 'A resource', 'text' => 'Its content', 'blob' => 'Its content']), 'nextCursor' => ''],
			'tools/call' => $this->call_tool($name, $params['arguments'] ?? []),
			'prompts/get' => self::run($this->find('prompts', $name, lab_mcp_since('0.7') ? -32602 : -32004), $params['arguments'] ?? []),
			'resources/read' => ['contents' => self::run($this->find('resources', $name, -32002), null)],
			default => throw new Lab_Rpc_Error("Unbekannte Methode: $method", -32601),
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
			+ (lab_mcp_since('0.5') ? ['title' => $ability->get_label()] : [])
			+ ($hints ? ['annotations' => $hints + ['title' => $ability->get_label()]] : []);
	}

	private function find(string $kind, string $name, int $code): WP_Ability {
		return $this->offers[$kind][$name] ?? throw new Lab_Rpc_Error("Nicht gefunden: $name", $code);
	}

	private function call_tool(string $name, array $arguments): array {
		$ability = $this->is_default && in_array($name, self::OWN_TOOLS, true) ? null : $this->find('tools', $name, lab_mcp_since('0.7') ? -32602 : -32003);
		try {
			if ($ability === null) {
				$output = self::call_own_tool($name, $arguments);
			} else {
				$is_wrapped = ($ability->get_input_schema()['type'] ?? 'object') !== 'object';
				$output = self::run($ability, $is_wrapped ? $arguments['input'] ?? null : $arguments);
			}
		} catch (Lab_Rpc_Error $e) {
			return ['content' => [['type' => 'text', 'text' => $e->getMessage()]], 'isError' => true];
		}
		$output = is_array($output) ? $output : ['result' => $output];
		return ['content' => [['type' => 'text', 'text' => wp_json_encode($output)]], 'structuredContent' => $output] + (lab_mcp_since('0.5') ? ['isError' => false] : []);
	}

	private static function call_own_tool(string $tool, array $arguments): array {
		$describe = fn(WP_Ability $a): array => ['name' => $a->get_name(), 'label' => $a->get_label(), 'description' => $a->get_description()];
		if ($tool === 'mcp-adapter-discover-abilities') {
			return ['abilities' => array_values(array_map($describe, self::public_abilities('tool')))];
		}
		$name = $arguments['ability_name'];
		$ability = wp_get_abilities()[$name] ?? throw new Lab_Rpc_Error("Nicht gefunden: $name");
		if (!($ability->get_meta()['mcp']['public'] ?? false)) {
			throw new Lab_Rpc_Error("Nicht freigegeben: $name");
		}
		if ($tool === 'mcp-adapter-get-ability-info') {
			return $describe($ability) + ['input_schema' => $ability->get_input_schema(), 'meta' => $ability->get_meta()];
		}
		return ['success' => true, 'data' => self::run($ability, $arguments['parameters'] ?: null)];
	}

	private static function run(WP_Ability $ability, mixed $input): mixed {
		$input = $ability->get_input_schema() || $input ? $input : null;
		if ($ability->check_permissions($input) !== true) {
			throw new Lab_Rpc_Error('Zugriff verweigert.', -32008);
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
		$serve('acme/v1', "/$route", fn(): Lab_Mcp_Server => new Lab_Mcp_Server(['tools' => lab_mcp_tools(lab_mcp_since('0.5'))], false));
	}
});

<?php
// A stand-in for WooCommerce: its post types, wc/v3 routes, abilities and permission checks, without a shop
// behind them. A write that passes its check is counted in the option shop_writes. A batch checks
// only its own capability, as the laxest versions do. Only the objects in SHOP_STORED show any fields.

const SHOP_WRITE = 'POST,PUT,PATCH';
const SHOP_IMAGE = ['id' => 5, 'src' => 'https://example.com/a.png'];
const SHOP_META = [['id' => 1, 'key' => 'tracking', 'value' => '<script>count()</script>']];
const SHOP_STORED = [
	903 => ['name' => 'Film', 'description' => '<iframe src="https://example.com/film"></iframe>', 'regular_price' => '10'],
	905 => ['name' => 'Coat', 'status' => 'publish', 'type' => 'variable', 'date_created' => '2020-01-01T00:00:00', 'images' => [SHOP_IMAGE], 'meta_data' => SHOP_META],
	935 => ['status' => 'publish', 'image' => SHOP_IMAGE, 'meta_data' => SHOP_META],
];

add_action('init', function (): void {
	register_post_type('product', ['capability_type' => 'product', 'map_meta_cap' => true, 'public' => true, 'show_in_rest' => true,
		'rest_base' => get_option('shop_rest_base'), 'supports' => ['title', 'editor', 'comments']]);
	foreach (['shop_order', 'shop_coupon'] as $type) {
		register_post_type($type, ['capability_type' => $type, 'map_meta_cap' => true]);
	}
	register_post_type('shop_order_placehold', ['map_meta_cap' => true]);
	register_post_type('product_variation', ['capability_type' => 'product']);
	register_post_type('shop_order_refund', ['capability_type' => 'shop_order']);
});

add_filter('user_has_cap', fn(array $held, array $asked, array $args, WP_User $user): array =>
	$held + (in_array('shop_manager', $user->roles, true) ? ['edit_users' => true] : []), 10, 4);

/** Grants what WooCommerce grants an administrator and a shop manager, and makes the objects that the tests name. */
function shop_install(): void {
	$capabilities = ['manage_woocommerce', 'view_woocommerce_reports', 'create_customers',
		'manage_product_terms', 'edit_product_terms', 'delete_product_terms'];
	foreach (['product', 'shop_order', 'shop_coupon'] as $type) {
		array_push($capabilities, ...array_values((array) get_post_type_object($type)->cap));
	}
	foreach (array_unique($capabilities) as $capability) {
		get_role('administrator')->add_cap($capability);
	}
	add_role('shop_manager', 'Shop manager', array_fill_keys([...$capabilities, 'read', 'list_users'], true));
	// 901 to 906 are products, 911 to 916 orders, and so on, by owner and then by status.
	foreach ([900 => 'product', 910 => 'shop_order', 920 => 'shop_coupon', 930 => 'product_variation', 940 => 'shop_order_refund'] as $id => $type) {
		foreach (['administrator', 'editor'] as $owner) {
			foreach (['draft', 'publish', 'private'] as $status) {
				wp_insert_post(['import_id' => ++$id, 'post_type' => $type, 'post_title' => "$type $id",
					'post_status' => $status, 'post_author' => get_user_by('login', $owner)->ID]);
			}
		}
	}
	// High-Performance Order Storage leaves such a post for an order.
	wp_insert_post(['import_id' => 917, 'post_type' => 'shop_order_placehold', 'post_title' => 'Placeholder']);
}

function shop_count_write(): bool {
	return update_option('shop_writes', get_option('shop_writes', 0) + 1);
}

/** Registers a route. A capability followed by a name is asked of the object in that parameter. */
function shop_route(string $route, array $checks): void {
	$handlers = [];
	foreach (array_filter($checks) as $methods => $check) {
		[$capability, $object] = explode(' ', "$check ");
		$handlers[] = [
			'methods' => $methods,
			'permission_callback' => fn(WP_REST_Request $request): bool => current_user_can($capability, $object ? (int) $request[$object] : 0),
			'callback' => function (WP_REST_Request $request) use ($route): array {
				if ($request->get_method() !== 'GET') {
					shop_count_write();
				}
				$stored = SHOP_STORED[(int) $request['id']] ?? [];
				// A variation's description is always rendered, and a product's outside the edit context.
				if (str_contains($route, '/variations') || str_starts_with($route, '/products') && $request->get_method() === 'GET' && $request['context'] !== 'edit') {
					$stored += ['description' => 'Rendered', 'update' => [['description' => 'Rendered']]];
				}
				return $stored + (array) apply_filters('shop_fields', ['id' => (int) $request['id']], $request);
			},
		];
	}
	register_rest_route('wc/v3', $route, $handlers);
}

function shop_family(string $base, string $read, string $create, string $edit, string $delete, string $batch): void {
	shop_route($base, ['GET' => $read, 'POST' => $create]);
	shop_route("$base/(?P<id>[\d]+)", ['GET' => $read, SHOP_WRITE => $edit, 'DELETE' => $delete]);
	if ($batch) {
		shop_route("$base/batch", [SHOP_WRITE => $batch]);
	}
}

add_action('rest_api_init', function (): void {
	$order = '/orders/(?P<order_id>[\d]+)';
	$zone = '/shipping/zones/(?P<zone_id>[\d]+)';
	$manage = 'manage_woocommerce';

	foreach (['/products' => 'product', '/products/(?P<product_id>[\d]+)/variations' => 'product', '/orders' => 'shop_order', '/coupons' => 'shop_coupon'] as $base => $type) {
		shop_family($base, "read_private_{$type}s", "publish_{$type}s", "edit_$type id", "delete_$type id", "edit_others_{$type}s");
	}
	shop_family("$order/notes", 'read_private_shop_orders', 'publish_shop_orders', '', 'delete_shop_order order_id', '');
	shop_family("$order/refunds", 'read_private_shop_orders', 'publish_shop_orders', '', 'delete_shop_order id', '');
	shop_route('/refunds', ['GET' => 'read_private_shop_orders']);
	shop_family('/customers', 'list_users', 'create_customers', 'edit_users id', 'delete_users id', 'promote_users');
	shop_route('/customers/(?P<customer_id>[\d]+)/downloads', ['GET' => 'list_users']);
	foreach (['categories', 'brands', 'tags', 'shipping_classes', 'attributes/(?P<attribute_id>[\d]+)/terms'] as $terms) {
		shop_family("/products/$terms", 'manage_product_terms', 'edit_product_terms', 'edit_product_terms', 'delete_product_terms', 'edit_product_terms');
	}
	shop_route('/products/shipping_classes/slug-suggestion', ['GET' => 'manage_product_terms']);
	foreach (['/variations', '/products/(?P<id>[\d]+)/related', '/products/suggested-products', '/products/custom-fields/names'] as $route) {
		shop_route($route, ['GET' => 'read_private_products']);
	}
	shop_route('/products/(?P<id>[\d]+)/duplicate', ['POST' => 'publish_products']);
	shop_route('/products/(?P<product_id>[\d]+)/variations/generate', ['POST' => 'publish_products']);
	foreach (['receipt' => 'GET POST', 'actions/email_templates' => 'GET', 'actions/send_email' => 'POST', 'actions/send_order_details' => 'POST'] as $part => $handlers) {
		shop_route("/orders/(?P<id>[\d]+)/$part", array_fill_keys(explode(' ', $handlers), 'read_shop_order id'));
	}
	foreach (['/orders/statuses', '/layout-templates', '/layout-templates/(?P<id>\w[\w\s\-]*)'] as $route) {
		shop_route($route, ['GET' => 'exist']);
	}
	foreach (['buttons/create-order', 'buttons/cancel-payment', 'standard/update-shipping', 'webhooks'] as $callback) {
		shop_route("/paypal-$callback", ['POST' => 'exist']);
	}
	foreach (['featured', 'product-preview', 'subscriptions', 'subscriptions/install-url'] as $part) {
		shop_route("/marketplace/$part", ['GET' => $manage]);
	}
	foreach (['refresh', 'create-order', 'subscriptions/connect', 'subscriptions/disconnect', 'subscriptions/activate', 'subscriptions/activate-plugin'] as $part) {
		shop_route("/marketplace/$part", ['POST' => $manage]);
	}
	shop_family('/products/attributes', ...array_fill(0, 5, 'manage_product_terms'));
	shop_family('/products/reviews', 'moderate_comments', ...array_fill(0, 4, 'edit_products'));
	shop_family('/taxes', ...array_fill(0, 5, $manage));
	shop_family('/webhooks', ...array_fill(0, 5, $manage));
	shop_family('/shipping/zones', $manage, $manage, $manage, $manage, '');

	foreach (['', '/sales', '/top_sellers', '/coupons/totals', '/customers/totals', '/orders/totals', '/products/totals', '/reviews/totals'] as $report) {
		shop_route("/reports$report", ['GET' => 'view_woocommerce_reports']);
	}
	foreach ([
		'/settings' => 'GET',
		'/settings/batch' => SHOP_WRITE,
		'/settings/(?P<group_id>[\w-]+)' => 'GET',
		'/settings/(?P<group_id>[\w-]+)/batch' => SHOP_WRITE,
		'/settings/(?P<group_id>[\w-]+)/(?P<id>[\w-]+)' => 'GET ' . SHOP_WRITE,
		'/payment_gateways' => 'GET',
		'/payment_gateways/(?P<id>[\w-]+)' => 'GET ' . SHOP_WRITE,
		'/taxes/classes' => 'GET POST',
		'/taxes/classes/(?P<slug>\w[\w\s\-]*)' => 'GET DELETE',
		'/shipping_methods' => 'GET',
		'/shipping_methods/(?P<id>[\w-]+)' => 'GET',
		'/shipping/zones/(?P<id>[\d]+)/locations' => 'GET ' . SHOP_WRITE,
		"$zone/methods" => 'GET POST',
		"$zone/methods/(?P<instance_id>[\d]+)" => 'GET DELETE ' . SHOP_WRITE,
		'/system_status' => 'GET',
		'/system_status/tools' => 'GET',
		'/system_status/tools/(?P<id>[\w-]+)' => 'GET ' . SHOP_WRITE,
		'/data' => 'GET',
		'/data/continents' => 'GET',
		'/data/continents/(?P<location>[\w-]+)' => 'GET',
		'/data/countries' => 'GET',
		'/data/countries/(?P<location>[\w-]+)' => 'GET',
		'/data/currencies' => 'GET',
		'/data/currencies/current' => 'GET',
		'/data/currencies/(?P<currency>[\w-]{3})' => 'GET',
	] as $route => $handlers) {
		shop_route($route, array_fill_keys(explode(' ', $handlers), $manage));
	}
});

add_action('wp_abilities_api_categories_init', fn() => wp_register_ability_category('woocommerce', ['label' => 'Shop', 'description' => 'Shop.']));

add_action('wp_abilities_api_init', function (): void {
	foreach ([
		'products-query' => ['read_private_products', 'readonly idempotent'],
		'product-create' => ['publish_products', ''],
		'product-update' => ['edit_product', 'destructive'],
		'product-delete' => ['delete_product', 'destructive idempotent'],
		'orders-query' => ['read_private_shop_orders', 'readonly idempotent'],
		'order-add-note' => ['edit_shop_order', ''],
		'order-update-status' => ['edit_shop_order', 'destructive'],
	] as $name => [$capability, $notes]) {
		$is = fn(string $note): bool => str_contains($notes, $note);
		wp_register_ability("woocommerce/$name", [
			'label' => $name,
			'description' => "Stands for $name.",
			'category' => 'woocommerce',
			'input_schema' => ['type' => 'object', 'properties' => ['id' => ['type' => 'integer'], 'force' => ['type' => 'boolean']]],
			'permission_callback' => fn(array $input): bool => current_user_can($capability, $input['id'] ?? 0),
			'execute_callback' => fn(): array => ['wrote' => !$is('readonly') && shop_count_write()],
			'meta' => ['show_in_rest' => true, 'annotations' => ['readonly' => $is('readonly'), 'destructive' => $is('destructive'), 'idempotent' => $is('idempotent')]],
		]);
	}
});

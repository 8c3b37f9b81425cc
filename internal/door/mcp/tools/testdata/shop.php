<?php
// A stand-in for the wc/v3 routes that the tools use, with WooCommerce's parameters, defaults and
// reply shapes. Products and orders are arrays in options, and a sale ends at a Unix time.

function shop_install(array $products, array $orders = []): void {
	foreach (['read_private_products', 'edit_products', 'edit_others_products', 'edit_published_products', 'edit_private_products', 'view_woocommerce_reports'] as $capability) {
		get_role('administrator')->add_cap($capability);
	}
	update_option('shop_products', $products, false);
	update_option('shop_orders', $orders, false);
}

function shop_product(int $id, array $stored): array {
	$p = $stored + ['name' => "Product $id", 'type' => 'simple', 'sku' => '', 'sale_price' => '', 'from' => null, 'to' => null, 'images' => [['id' => 1]]];
	$on_sale = $p['sale_price'] !== '' && ($p['from'] ?? 0) <= time() && ($p['to'] ?? PHP_INT_MAX) >= time();
	$format = 'Y-m-d\TH:i:s';
	return ['id' => $id, 'name' => $p['name'], 'type' => $p['type'], 'status' => 'publish', 'sku' => $p['sku'], 'description' => str_repeat('Long. ', 50),
		'price' => $on_sale ? $p['sale_price'] : '10', 'regular_price' => '10', 'sale_price' => $p['sale_price'], 'on_sale' => $on_sale,
		'date_on_sale_to' => $p['to'] ? wp_date($format, $p['to']) : null, 'date_on_sale_to_gmt' => $p['to'] ? gmdate($format, $p['to']) : null,
		'stock_status' => 'instock', 'stock_quantity' => null, 'images' => $p['images']];
}

function shop_list(WP_REST_Request $request): WP_REST_Response {
	$stored = get_option('shop_products');
	$request['order'] === 'asc' ? ksort($stored) : krsort($stored);
	$products = array_filter(array_map('shop_product', array_keys($stored), $stored),
		fn(array $p): bool => (!is_bool($request['on_sale']) || $p['on_sale'] === $request['on_sale']) && (!$request['sku'] || $p['sku'] === $request['sku'])
			&& (!$request['include'] || in_array($p['id'], wp_parse_id_list($request['include']), true)));
	return new WP_REST_Response(array_slice($products, ($request['page'] - 1) * $request['per_page'], $request['per_page']), 200,
		['X-WP-Total' => count($products), 'X-WP-TotalPages' => (int) ceil(count($products) / $request['per_page'])]);
}

/** A batch answers 200 whatever becomes of its items. Only a field that is set, and not null, changes. */
function shop_batch(WP_REST_Request $request): array|WP_Error {
	if (count($request['update']) > 100) {
		return new WP_Error('woocommerce_rest_request_entity_too_large', 'Too many items.', ['status' => 413]);
	}
	$stored = get_option('shop_products');
	$outcomes = [];
	foreach ($request['update'] as $item) {
		$id = $item['id'];
		if (!empty($stored[$id]['locked'])) {
			$outcomes[] = ['id' => $id, 'error' => ['code' => 'locked', 'message' => 'This product is locked.', 'data' => ['status' => 400]]];
			continue;
		}
		$stored[$id]['sale_price'] = $item['sale_price'] ?? $stored[$id]['sale_price'];
		foreach (['from', 'to'] as $end) {
			if (isset($item["date_on_sale_$end"])) {
				$stored[$id][$end] = strtotime($item["date_on_sale_$end"]) ?: null;
			}
		}
		$outcomes[] = shop_product($id, $stored[$id]);
	}
	update_option('shop_products', $stored);
	return ['update' => $outcomes];
}

/** A period wins over dates, and with neither the report is of today. */
function shop_sales(WP_REST_Request $request): array {
	$today = strtotime(current_time('Y-m-d'));
	[$first, $last] = match ($request['period']) {
		'week' => [$today - 6 * DAY_IN_SECONDS, $today],
		'month' => [strtotime(gmdate('Y-m-01', $today)), $today],
		'last_month' => [strtotime('first day of last month', $today), strtotime('last day of last month', $today)],
		'year' => [strtotime(gmdate('Y-01-01', $today)), $today],
		null => [strtotime($request['date_min'] ?? '') ?: $today, strtotime($request['date_max'] ?? '') ?: $today],
	};
	$by_month = $request['period'] === 'year' || strtotime('+4 months', $first) <= $last;
	$orders = get_option('shop_orders');
	[$totals, $sum, $count] = [[], 0, 0];
	for ($day = $first; $day <= $last; $day += DAY_IN_SECONDS) {
		$amounts = $orders[gmdate('Y-m-d', $day)] ?? [];
		$key = gmdate($by_month ? 'Y-m' : 'Y-m-d', $day);
		$n = ($totals[$key]['orders'] ?? 0) + count($amounts);
		$totals[$key] = ['sales' => sprintf('%.2f', ($totals[$key]['sales'] ?? 0) + array_sum($amounts)), 'orders' => $n, 'items' => $n, 'tax' => '0.00', 'customers' => 0];
		[$sum, $count] = [$sum + array_sum($amounts), $count + count($amounts)];
	}
	return [['total_sales' => sprintf('%.2f', $sum), 'net_sales' => sprintf('%.2f', $sum), 'total_orders' => $count, 'total_items' => $count,
		'total_refunds' => 0, 'totals_grouped_by' => $by_month ? 'month' : 'day', 'totals' => $totals]];
}

add_action('rest_api_init', function (): void {
	$add = fn(string $route, string $methods, string $capability, callable $callback, array $args = []): bool => register_rest_route('wc/v3', $route,
		[['methods' => $methods, 'callback' => $callback, 'args' => $args, 'permission_callback' => fn(): bool => current_user_can($capability)]]);
	$add('/products', 'GET', 'read_private_products', 'shop_list', [
		'page' => ['type' => 'integer', 'default' => 1, 'minimum' => 1],
		'per_page' => ['type' => 'integer', 'default' => 10, 'minimum' => 1, 'maximum' => 100],
		'order' => ['type' => 'string', 'default' => 'desc', 'enum' => ['asc', 'desc']],
		'orderby' => ['type' => 'string', 'default' => 'date', 'enum' => ['date', 'id', 'include', 'title', 'slug', 'modified']],
		'on_sale' => ['type' => 'boolean'],
		'sku' => ['type' => 'string'],
	]);
	$add('/products/batch', 'POST,PUT,PATCH', 'edit_others_products', 'shop_batch');
	$add('/reports/sales', 'GET', 'view_woocommerce_reports', 'shop_sales', ['period' => ['type' => 'string', 'enum' => ['week', 'month', 'last_month', 'year']]]);
	$add('/reports/orders/totals', 'GET', 'view_woocommerce_reports', fn(): array => [
		['slug' => 'pending', 'name' => 'Pending payment', 'total' => 0],
		['slug' => 'completed', 'name' => 'Completed', 'total' => array_sum(array_map('count', get_option('shop_orders')))],
	]);
});

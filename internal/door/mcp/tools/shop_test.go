package tools_test

import (
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/mcptest"
)

// The shop's clocks are far from GMT, so that a sale judged by them would be judged wrongly.
const catalogue = `update_option('timezone_string', 'Pacific/Kiritimati');
	shop_install([
		1 => ['name' => 'Ended', 'sale_price' => '8', 'from' => time() - 9000, 'to' => time() - 3600],
		2 => ['name' => 'Running', 'sale_price' => '8', 'to' => time() + 3600, 'sku' => 'RUN'],
		3 => ['name' => 'Coming', 'sale_price' => '8', 'from' => time() + 3600, 'to' => time() + 9000],
		4 => ['name' => 'Endless', 'sale_price' => '8'],
		5 => ['name' => 'Plain', 'images' => []],
		6 => ['name' => 'Variable', 'type' => 'variable'],
		7 => ['name' => 'Locked', 'sale_price' => '8', 'to' => time() - 3600, 'locked' => true],
	]);`

const clearSales = "wc-product-clear_expired_sales"

func (l lab) acceptEndsAs(t *testing.T, want approval.Status, held mcptest.Result) {
	t.Helper()
	if a, err := l.Operator().Accept(t.Context(), operator.Named("operator"), held.Text("data.approval.id")); err != nil || a.Status != want {
		t.Fatalf("accepting: %+v, %v; want %s", a, err, want)
	}
}

func TestProductsAreListedSearchedAndCleared(t *testing.T) {
	l := open(t, catalogue, "shop")
	keeper := l.as(t, "keeper")
	names := func(tool, arguments string) string {
		t.Helper()
		return strings.Join(keeper.Allowed(t, tool, arguments).Column("items", "name"), " ")
	}
	l.has(t, keeper.Allowed(t, "wc-product-list", `{"per_page":5}`), "total", "7", "next_page", "2", "items.0.id", "7", "items.0.description", "")
	equal(t, names("wc-product-list", `{"on_sale":true}`), "Endless Running")
	equal(t, names("wc-product-list", `{"sku":"RUN"}`), "Running")
	equal(t, names("wc-product-find_missing_images", `{}`), "Plain")
	equal(t, names("wc-product-list_expired_promotions", `{}`), "Ended Locked")
	says(t, keeper.Allowed(t, "wc-product-list_expired_promotions", `{}`), "Variable products among those read: 1.")
	l.as(t, "analyst").Refused(t, enforce.CapabilityNotPermitted, clearSales, `{}`)

	held := keeper.Refused(t, enforce.ApprovalRequired, clearSales, `{}`)
	equal(t, strings.Join(held.Column("data.approval.preview.changes.0.to", "id"), " "), "1 7")
	l.has(t, keeper.Refused(t, enforce.ApprovalRequired, clearSales, `{}`), "data.approval.id", held.Text("data.approval.id"))
	l.acceptEndsAs(t, approval.Partial, held)
	equal(t, string(l.Site.PHP(t, `echo json_encode(get_option('shop_products')[1]);`, nil)), `{"name":"Ended","sale_price":"","from":null,"to":null}`)
	equal(t, names("wc-product-list", `{"on_sale":true}`), "Endless Running")

	// The product that failed is asked for once more, and the same answer is then not passed off as a new one.
	l.acceptEndsAs(t, approval.Failed, keeper.Refused(t, enforce.ApprovalRequired, clearSales, `{}`))
	again := keeper.Allowed(t, clearSales, `{}`)
	l.has(t, again, "cleared", "[]", "failed.0.id", "7", "complete", "false")
	says(t, again, "Nothing was sent")
	l.has(t, l.as(t, "person").Allowed(t, clearSales, `{}`), "cleared", "[]", "failed.0.error", "This product is locked.")
}

func TestALargeShopIsClearedAHundredAtATime(t *testing.T) {
	l := open(t, `shop_install(array_fill(1, 205, ['sale_price' => '8', 'to' => 86400]) + array_fill(206, 1800, []));`, "shop")
	keeper := l.as(t, "keeper")
	l.has(t, keeper.Allowed(t, "wc-product-find_missing_images", `{}`), "scanned", "2000", "complete", "false", "next_page", "21")
	l.has(t, keeper.Allowed(t, "wc-product-find_missing_images", `{"page":21}`), "scanned", "5", "complete", "true")

	first := l.as(t, "person").Allowed(t, clearSales, `{}`)
	l.has(t, first, "cleared.99.id", "100", "cleared.100", "", "complete", "false", "next_page", "1")
	says(t, first, "More expired sales remain")

	held := keeper.Refused(t, enforce.ApprovalRequired, clearSales, `{}`)
	if ids := held.Column("data.approval.preview.changes.0.to", "id"); len(ids) != 100 || ids[0] != "101" || ids[99] != "200" {
		t.Errorf("the preview lists %v, want 101 to 200", ids)
	}
	stored, err := l.Operator().Approvals.Held(t.Context(), held.Text("data.approval.id"))
	if err != nil || strings.Count(string(stored.Preview.Changes[0].To), `"id"`) != 100 {
		t.Errorf("the operator's preview does not list 100 products: %+v, %v", stored, err)
	}
	l.has(t, keeper.Allowed(t, "approval-status", `{"id":"`+l.accept(t, held)+`"}`), "status", "accepted", "result.body_shortened", "true")
	l.accept(t, keeper.Refused(t, enforce.ApprovalRequired, clearSales, `{"page":3}`))
	last := keeper.Allowed(t, clearSales, `{"page":2}`)
	l.has(t, last, "cleared", "[]", "complete", "true")
	says(t, last, "it has cleared them")
}

func TestRevenueIsReportedByPeriodOrDates(t *testing.T) {
	l := open(t, `shop_install([], [gmdate('Y-m-d') => [5, 7.5], '2020-03-01' => [100], '2020-03-09' => [1]]);`, "shop")
	analyst, today := l.as(t, "analyst"), time.Now().UTC()
	const tool = "wc-report-revenue"
	for arguments, from := range map[string]string{
		`{"period":"day"}`:  today.Format(time.DateOnly),
		`{"period":"week"}`: today.AddDate(0, 0, -6).Format(time.DateOnly),
		`{}`:                today.Format("2006-01") + "-01",
		`{"period":"year"}`: today.Format("2006") + "-01",
	} {
		l.has(t, analyst.Allowed(t, tool, arguments), "from", from, "total_sales", "12.50", "breakdown.0.orders", "2", "breakdown.1", "")
	}
	l.has(t, analyst.Allowed(t, tool, `{"period":"last_month"}`), "total_orders", "0", "breakdown", "[]")
	l.has(t, analyst.Allowed(t, tool, `{"date_min":"2020-03-01","date_max":"2020-03-31"}`), "total_sales", "101.00", "breakdown.1.date", "2020-03-09", "to", "2020-03-31")
	l.has(t, analyst.Allowed(t, tool, `{"date_min":"2020-01-01","date_max":"2020-12-31"}`), "totals_grouped_by", "month", "breakdown.0.sales", "101.00")
	invalid(t, analyst, tool, `{"period":"day","date_min":"2020-01-01"}`, "not both")
	invalid(t, analyst, tool, `{"date_max":"2020-01-01"}`, `"date_min" must be a day`)
	invalid(t, analyst, tool, `{"date_min":"2020-01-02","date_max":"2020-01-01"}`, "on or after")
	invalid(t, analyst, tool, `{"date_min":"1900-01-01"}`, "at most 10 years")
	l.as(t, "keeper").Refused(t, enforce.CapabilityNotPermitted, tool, `{}`)
}

func TestAcceptingClearsOnlyTheSalesThatAreStillTheOnesShown(t *testing.T) {
	l := open(t, `shop_install(array_fill(1, 5, ['name' => 'A <script>', 'sale_price' => '8', 'to' => 86400]));`, "shop")
	keeper := l.as(t, "keeper")
	change := func(php string) {
		l.Site.PHP(t, `$p = get_option('shop_products'); `+php+` update_option('shop_products', $p);`, nil)
	}
	prices := func() string {
		return string(l.Site.PHP(t, `echo implode(',', array_column(get_option('shop_products'), 'sale_price'));`, nil))
	}

	held := keeper.Refused(t, enforce.ApprovalRequired, clearSales, `{}`)
	l.has(t, held, "data.approval.preview.changes.0.to.0.was.sale_price", "8", "data.approval.preview.changes.0.to.0.was.date_on_sale_to_gmt", "1970-01-02T00:00:00")
	// Four people have been there: a longer sale, one without an end, another price, and another sale that is over too.
	change(`$p[1]['to'] = time() + 9000; $p[2]['to'] = null; $p[3]['sale_price'] = '7'; $p[4]['to'] = 2 * 86400;`)
	l.accept(t, held)
	equal(t, prices(), "8,8,7,8,")

	held = keeper.Refused(t, enforce.ApprovalRequired, clearSales, `{}`)
	change(`$p[3]['to'] = time() + 9000; unset($p[4]);`)
	before := l.Site.Fingerprint(t)
	l.acceptEndsAs(t, approval.Void, held)
	equal(t, l.Site.Fingerprint(t), before)
}

func TestASaleThatIsRenewedWhileTheShopIsBeingReadIsLeft(t *testing.T) {
	l := open(t, `shop_install(array_fill(1, 2, ['sale_price' => '8', 'to' => 86400]));`, "shop")
	l.Site.Plugin(t, "renew", `add_filter('rest_post_dispatch', function (WP_HTTP_Response $response, WP_REST_Server $server, WP_REST_Request $request): WP_HTTP_Response {
		if ($request->get_route() === '/wc/v3/products') {
			update_option('shop_products', array_replace(get_option('shop_products'), [1 => ['sale_price' => '6']]));
		}
		return $response;
	}, 10, 3);`)
	l.has(t, l.as(t, "person").Allowed(t, clearSales, `{}`), "cleared.0.id", "2", "cleared.1", "", "failed.0.id", "1")
	equal(t, string(l.Site.PHP(t, `echo get_option('shop_products')[1]['sale_price'];`, nil)), "6")
}

package packs

import "strings"

type risk int

const (
	harmless risk = iota
	dangerous
	permanent
)

// call is a request under /wc/v3, with every capability that it needs.
type call struct {
	method, target, body string
	needs                string
	risk                 risk
}

// onAnyObject lists what map_meta_cap can ask for a verb on a post type.
func onAnyObject(verb, plural string) string {
	needs := "VERB_TYPE VERB_others_TYPE VERB_published_TYPE VERB_private_TYPE"
	if plural == "shop_orders" {
		needs += " VERB_others_posts" // for a placeholder
	}
	return strings.NewReplacer("VERB", verb, "TYPE", plural).Replace(needs)
}

// family is the six kinds of route that most of WooCommerce's controllers have.
type family struct {
	base, id                          string
	read, create, edit, delete, batch string
	creating, editing, deleting       risk
	// html is a parameter that is stored as HTML.
	html string
}

const (
	manage    = "manage_woocommerce"
	editTerms = "edit_product_terms"
	readOrder = "read_private_shop_orders edit_others_shop_orders edit_others_posts"
)

func terms(base string) family {
	return family{base, "7", "manage_product_terms", editTerms, editTerms, "delete_product_terms", editTerms, harmless, harmless, permanent, "description"}
}

func postType(base, id, plural string, creating, editing risk, html string) family {
	return family{
		base, id, "read_private_" + plural, "publish_" + plural, onAnyObject("edit", plural), onAnyObject("delete", plural), "edit_others_" + plural,
		creating, editing, dangerous, html,
	}
}

func managed(base, capability, batch string, writing risk) family {
	return family{base, "7", capability, capability, capability, capability, batch, writing, writing, permanent, "name"}
}

func families() []family {
	variations := postType("/products/906/variations", "936", "products", dangerous, harmless, "description")
	variations.edit += " edit_product"
	variations.delete += " delete_product"
	const orders = "shop_orders"
	return []family{
		postType("/products", "906", "products", dangerous, harmless, "short_description"),
		variations,
		postType("/orders", "916", orders, harmless, harmless, "customer_note"),
		postType("/coupons", "926", "shop_coupons", dangerous, dangerous, "description"),
		{"/orders/916/notes", "7", "read_private_" + orders, "publish_" + orders, "", onAnyObject("delete", orders), "", harmless, harmless, permanent, "note"},
		{"/orders/916/refunds", "946", "read_private_" + orders, "publish_" + orders, "", onAnyObject("delete", orders) + " delete_shop_order", "", dangerous, harmless, permanent, "reason"},
		{"/customers", "77", "list_users", "create_customers", "edit_users", "delete_users", "promote_users", dangerous, dangerous, permanent, "billing"},
		{"/products/reviews", "7", "moderate_comments", "edit_products", "edit_products", "edit_products", "edit_products", dangerous, harmless, dangerous, "review"},
		terms("/products/categories"), terms("/products/brands"), terms("/products/tags"), terms("/products/shipping_classes"), terms("/products/attributes/3/terms"),
		managed("/products/attributes", "manage_product_terms", "manage_product_terms", harmless),
		managed("/taxes", manage, manage, dangerous),
		managed("/webhooks", manage, manage, dangerous),
		managed("/shipping/zones", manage, "", dangerous),
		{"/shipping/zones/1/methods", "7", manage, manage, manage, manage, "", dangerous, dangerous, permanent, "settings"},
	}
}

func (f family) calls() []call {
	one, batch := f.base+"/"+f.id, f.base+"/batch"
	calls := []call{
		{"GET", f.base, "", f.read, harmless},
		{"GET", one, "", f.read, harmless},
		{"POST", f.base, `{}`, f.create, f.creating},
		{"DELETE", one, "", f.delete, f.deleting},
	}
	if f.edit != "" {
		calls = append(calls, call{"PUT", one, `{}`, f.edit, f.editing})
	}
	if f.batch != "" {
		calls = append(calls,
			call{"POST", batch, `{"create":[{"id":0}],"delete":[]}`, f.batch + " " + f.create, dangerous},
			call{"PATCH", batch, `{"update":[{"id":` + f.id + `}]}`, f.batch + " " + f.edit, dangerous},
			call{"PUT", batch + "?delete[]=" + f.id, "", f.batch + " " + f.delete, permanent})
	}
	return calls
}

// allCalls reaches every handler of the fixture, and every rule that depends on a parameter.
func allCalls() []call {
	editProduct, editOrder := onAnyObject("edit", "products"), onAnyObject("edit", "shop_orders")
	editVariation := editProduct + " edit_product"
	const (
		variation, variations = "/products/906/variations/936", "/products/906/variations/batch"
		image                 = `"image":{"src":"https://example.com/a.png"}`
		images                = `"images":[{"id":5},{"src":"https://example.com/a.png"}]`
		statusAsMeta          = `"meta_data":[{"key":"colour","value":"red"},{"key":"_status","value":"publish"}]`
	)
	calls := []call{
		{"POST", "/products", `{"status":"draft"}`, "publish_products", dangerous},
		{"POST", "/products/901", `{"status":"publish"}`, editProduct + " publish_products", dangerous},
		{"PUT", variation + "?status=publish", "", editVariation + " publish_products", dangerous},
		{"PUT", "/products/batch", `{"update":{"a":{"id":901,"status":"publish"}}}`, editProduct + " publish_products", dangerous},
		{"PUT", variations, `{"update":[{"id":931,"status":"publish"}]}`, editVariation + " publish_products", dangerous},
		{"POST", "/products/batch?create[0][name]=A", "", "edit_others_products publish_products", dangerous},
		{"POST", "/Products/BATCH/", `{"delete":{"a":"901"}}`, "edit_others_products " + onAnyObject("delete", "products"), permanent},
		{"DELETE", "/products/906?force=true", "", onAnyObject("delete", "products"), permanent},
		{"PUT", "/products/906", `{"regular_price":"5","stock_quantity":3,"images":[{"id":5}]}`, editProduct, harmless},
		{"PUT", "/products/905", `{"status":"publish","type":"variable","date_created":"2020-01-01T00:00:00"}`, editProduct, harmless},
		{"PUT", "/products/905", `{"status":"draft"}`, editProduct + " publish_products", dangerous},
		{"PUT", "/products/905", `{"status":"publish","date_created":"2021-01-01T00:00:00"}`, editProduct + " publish_products", dangerous},
		{"PUT", "/products/905", `{"type":"simple"}`, editProduct, permanent},
		{"PUT", "/products/batch", `{"update":[{"id":905,"type":"simple"}]}`, editProduct, permanent},
		{"PUT", "/products/batch", `{"update":[{"id":905,"status":""}]}`, editProduct + " publish_products", dangerous},
		{"PUT", "/products/batch", `{"update":[{"id":905,"date_created_gmt":"2021-01-01T00:00:00"}]}`, editProduct + " publish_products", dangerous},
		{"PUT", variations, `{"update":[{"id":931,"status":0}]}`, editVariation + " publish_products", dangerous},

		{"PUT", "/products/901", `{"meta_data":[{"key":"colour","value":"_status"}]}`, editProduct, harmless},
		{"PUT", "/products/901", `{` + statusAsMeta + `}`, editProduct + " publish_products", dangerous},
		{"PUT", "/products/901?meta_data[a][key]=_date_created", "", editProduct + " publish_products", dangerous},
		{"PUT", "/products/batch", `{"update":[{` + statusAsMeta + `}]}`, editProduct + " publish_products", dangerous},
		{"PUT", variation, `{` + statusAsMeta + `}`, editVariation + " publish_products", dangerous},
		{"PUT", variations, `{"update":[{` + statusAsMeta + `}]}`, editVariation + " publish_products", dangerous},
		{"POST", "/orders", `{` + statusAsMeta + `}`, "publish_shop_orders", dangerous},

		{"POST", "/products", `{` + images + `}`, "publish_products upload_files", dangerous},
		{"PUT", "/products/906", `{` + images + `}`, editProduct + " upload_files", harmless},
		{"PUT", "/products/batch", `{"create":[{` + images + `}]}`, "edit_others_products publish_products upload_files", dangerous},
		{"PUT", "/products/batch?images[0][src]=a", `{"create":[{"name":"A"}]}`, "edit_others_products publish_products upload_files", dangerous},
		{"PUT", "/products/batch", `{"update":[{` + images + `}]}`, editProduct + " upload_files", dangerous},
		{"POST", "/products/906/variations", `{` + image + `}`, "publish_products upload_files", dangerous},
		{"PUT", variation, `{` + image + `}`, editVariation + " upload_files", harmless},
		{"PUT", variations, `{"create":[{` + image + `}]}`, "edit_others_products publish_products upload_files", dangerous},
		{"PUT", variations + "?image[src]=a", `{"create":[{"sku":"A"}]}`, "edit_others_products publish_products upload_files", dangerous},
		{"PUT", variations, `{"update":[{` + image + `}]}`, editVariation + " upload_files", dangerous},
		{"POST", "/products/categories", `{` + image + `}`, editTerms + " upload_files", harmless},
		{"PUT", "/products/categories/7", `{` + image + `}`, editTerms + " upload_files", harmless},
		{"PUT", "/products/categories/batch", `{"create":[{` + image + `}]}`, editTerms + " upload_files", dangerous},
		{"PUT", "/products/categories/batch?image[src]=a", `{"create":[{"name":"A"}]}`, editTerms + " upload_files", dangerous},
		{"PUT", "/products/categories/batch", `{"update":[{` + image + `}]}`, editTerms + " upload_files", dangerous},

		{"POST", "/products/brands", `{` + image + `}`, editTerms + " upload_files", harmless},
		{"PUT", "/products/brands/7", `{` + image + `}`, editTerms + " upload_files", harmless},
		{"PUT", "/products/brands/batch?image[src]=a", `{"create":[{"name":"A"}]}`, editTerms + " upload_files", dangerous},
		{"POST", "/products/906/duplicate", `{` + images + `}`, "publish_products upload_files", harmless},
		{"PUT", "/products/905", `{"images":[{"src":"https://example.com/a.png"}]}`, editProduct + " upload_files", harmless},

		{"POST", "/products/906/duplicate", "", "publish_products", harmless},
		{"POST", "/products/906/variations/generate", "", "publish_products", dangerous},
		{"POST", "/products/906/variations/generate", `{"delete":true}`, "publish_products delete_product " + onAnyObject("delete", "products"), permanent},
		{"POST", "/marketplace/create-order", "", manage + " install_plugins", dangerous},

		{"PUT", "/products/reviews/7", `{"status":"approved"}`, "edit_products", dangerous},
		{"PUT", "/products/reviews/7", `{"status":"0"}`, "edit_products", dangerous},
		{"PUT", "/products/reviews/7", `{"product_id":902}`, "edit_products", dangerous},
		{"POST", "/orders/916/notes", `{"note":"A","customer_note":true}`, "publish_shop_orders", dangerous},
		{"POST", "/orders/916/notes", `{"note":"A","customer_note":false}`, "publish_shop_orders", harmless},
		{"PUT", "/orders/916", `{"set_paid":false}`, editOrder, harmless},
		{"POST", "/orders", `{"set_paid":false,"line_items":[{"product_id":902}]}`, "publish_shop_orders", harmless},
		{"POST", "/orders?set_paid=1", "", "publish_shop_orders", dangerous},
		{"POST", "/orders", `{"status":"completed"}`, "publish_shop_orders", dangerous},
		{"POST", "/orders/916/refunds", `{"amount":"5","api_refund":false}`, "publish_shop_orders", dangerous},
		{"GET", "/refunds", "", "read_private_shop_orders", harmless},
		{"GET", "/customers/77/downloads", "", "list_users", harmless},

		{"POST", "/taxes/classes", `{"name":"Zero"}`, manage, dangerous},
		{"DELETE", "/taxes/classes/zero-rate", "", manage, permanent},
		{"PUT", "/system_status/tools/delete_taxes", "", manage, permanent},
	}
	for _, money := range []string{
		`"set_paid":true`, `"status":"refunded"`, `"line_items":[{"id":1,"quantity":0}]`, `"shipping_lines":[{"total":"0"}]`,
		`"fee_lines":[{"total":"-5"}]`, `"coupon_lines":[{"code":"a"}]`, `"currency":"JPY"`, `"billing":{"country":"DE"}`, `"shipping":{"country":"DE"}`,
		`"customer_id":2`, `"payment_method":"cod"`, `"transaction_id":"a"`, `"meta_data":[{"key":"_charge","value":"a"}]`,
	} {
		calls = append(calls, call{"PUT", "/orders/916", "{" + money + "}", editOrder, dangerous})
	}
	for _, f := range families() {
		calls = append(calls, f.calls()...)
	}
	for _, group := range []struct {
		method, needs string
		risk          risk
		targets       string
	}{
		{"GET", "", harmless, "/orders/statuses /layout-templates /layout-templates/simple-product"},
		{"POST", "", dangerous, "/paypal-buttons/create-order /paypal-buttons/cancel-payment /paypal-standard/update-shipping /paypal-webhooks"},
		{"GET", "read_private_products", harmless, "/variations /products/906/related /products/suggested-products /products/custom-fields/names"},
		{"GET", "manage_product_terms", harmless, "/products/shipping_classes/slug-suggestion"},
		{"GET", readOrder, harmless, "/orders/914/receipt /orders/916/actions/email_templates"},
		{"POST", readOrder, harmless, "/orders/916/receipt"},
		{"POST", readOrder, dangerous, "/orders/914/actions/send_email /orders/916/actions/send_order_details"},
		{"GET", manage, harmless, "/marketplace/featured /marketplace/product-preview /marketplace/subscriptions /marketplace/subscriptions/install-url"},
		{"POST", manage, harmless, "/marketplace/refresh"},
		{"POST", manage, dangerous, `/marketplace/subscriptions/connect /marketplace/subscriptions/disconnect
			/marketplace/subscriptions/activate /marketplace/subscriptions/activate-plugin`},
		{"GET", "view_woocommerce_reports", harmless, `/reports /reports/sales /reports/top_sellers
			/reports/coupons/totals /reports/customers/totals /reports/orders/totals /reports/products/totals /reports/reviews/totals`},
		{"GET", manage, harmless, `/settings /settings/general /settings/general/currency /payment_gateways /payment_gateways/cod
			/taxes/classes /taxes/classes/zero-rate /shipping_methods /shipping_methods/flat_rate /shipping/zones/1/locations
			/system_status /system_status/tools /system_status/tools/delete_taxes /data /data/continents /data/continents/eu
			/data/countries /data/countries/de /data/currencies /data/currencies/current /data/currencies/eur`},
		{"PUT", manage, dangerous, "/settings/batch /settings/general/batch /settings/general/currency /payment_gateways/cod /shipping/zones/1/locations"},
	} {
		for target := range strings.FieldsSeq(group.targets) {
			calls = append(calls, call{group.method, target, "", group.needs, group.risk})
		}
	}
	return calls
}

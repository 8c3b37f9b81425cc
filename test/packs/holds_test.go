package packs

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

func TestAnEmptyValueThatChangesAnOrderIsHeld(t *testing.T) {
	agent := openShop(t).Agent(t, "attended")
	for field := range strings.FieldsSeq("status line_items shipping_lines fee_lines coupon_lines currency billing shipping customer_id payment_method transaction_id meta_data") {
		for _, empty := range []string{`[]`, `0`, `""`, `null`} {
			agent.Refused(t, enforce.ApprovalRequired, "PUT", api+"/orders/916", fmt.Sprintf(`{%q:%s}`, field, empty))
		}
	}
	agent.Refused(t, enforce.ApprovalRequired, "POST", api+"/orders/916?customer_id=", "")
	agent.Refused(t, enforce.ApprovalRequired, "POST", api+"/orders/916", "customer_id=0", "Content-Type", "application/x-www-form-urlencoded")
	agent.Refused(t, enforce.ApprovalRequired, "POST", api+"/orders/batch", `{"update":[{"id":916,"coupon_lines":[]}]}`)
	agent.Refused(t, enforce.ApprovalRequired, "POST", "/wp-json/batch/v1", `{"requests":[{"method":"PUT","path":"/wc/v3/orders/916","body":{"coupon_lines":[]}}]}`)
	agent.Allowed(t, "PUT", api+"/orders/916", `{"customer_note":""}`)
}

func TestNoDescriptionIsRenderedAsAUserWithSurplus(t *testing.T) {
	s := openShop(t)
	agent := s.holding(t, append(words(onAnyObject("edit", "products")), "read_private_products", "edit_product"))
	for _, c := range [][3]string{
		{"GET", "/products", ""}, {"GET", "/products/901?context=view", ""}, {"GET", "/products/901/variations", ""},
		{"GET", "/variations", ""}, {"GET", "/products/suggested-products", ""},
		{"GET", "/products/901/variations/902?context=edit", ""}, {"PUT", "/products/901/variations/902", `{"sku":"a"}`},
		{"POST", "/products/901/variations/batch", `{"update":[{"id":902}]}`},
	} {
		if reply := agent.Allowed(t, c[0], api+c[1], c[2]); strings.Contains(string(reply.Body), "Rendered") {
			t.Errorf("%s %s gave %v", c[0], c[1], reply)
		}
	}
}

func TestAProductThatIsSentBackAsItWasReadNeedsOnlyEditing(t *testing.T) {
	s := openShop(t)
	s.Reconfigure(t, gatewaytest.Config{Agents: "clerk: {user: administrator, grant: [read_private_products, edit_product, " +
		strings.Join(words(onAnyObject("edit", "products")), ", ") + "]}"})
	clerk := s.Agent(t, "clerk")
	for _, object := range []string{"/products/905", "/products/905/variations/935"} {
		was := string(clerk.Allowed(t, "GET", api+object, "").Body)
		clerk.Allowed(t, "PUT", api+object+"?regular_price=12", was)
		refusedFor(t, clerk, "upload_files", call{method: "PUT", target: object, body: strings.Replace(was, `"id":5,`, "", 1)})
		refusedFor(t, clerk, "unfiltered_html", call{method: "PUT", target: object, body: strings.Replace(was, "count()", "other()", 1)})
	}
}

func TestASaveThatWouldStripAProductsMarkupIsRefused(t *testing.T) {
	s := openShop(t)
	agent := s.Agent(t, "reckless")
	agent.Allowed(t, "PUT", api+"/products/903", `{"name":"Movie"}`)

	s.Site.Plugin(t, "filtered", "define('DISALLOW_UNFILTERED_HTML', true);")
	for _, c := range []call{{method: "PUT", target: "/products/903", body: `{"name":"Picture"}`}, {method: "DELETE", target: "/products/903"}} {
		if reply := refusedFor(t, agent, "unfiltered_html", c); !strings.Contains(reply.Text("message"), "iframe") {
			t.Errorf("the refusal does not name the construct: %v", reply)
		}
	}
	agent.Allowed(t, "PUT", api+"/products/903", `{"name":"Film","regular_price":"12"}`)
	agent.Allowed(t, "PUT", api+"/products/903", `{"description":"No film any more"}`)
	agent.Allowed(t, "DELETE", api+"/products/903?force=true", "")
}

func TestAShopManagerIsRefusedNothingThatTheShopLetsItDo(t *testing.T) {
	s := openShop(t)
	s.Site.PHP(t, `get_user_by('login', 'author')->set_role('shop_manager');`, nil)
	const manager = `{user: author, role: shop_manager, unattended: ["* /wc/v3/{rest...}"]`
	s.Reconfigure(t, gatewaytest.Config{Agents: "manager: " + manager + "}\n" +
		"asker: " + manager + ", grant_with_approval: [edit_users]}\ndenied: " + manager + ", deny: [edit_users]}"})
	agent := s.Agent(t, "manager")
	const customer, change = api + "/customers/77", `{"first_name":"A"}`

	agent.Allowed(t, "PUT", customer, change)
	s.Agent(t, "asker").Refused(t, enforce.ApprovalRequired, "PUT", customer, change)
	s.Agent(t, "denied").Refused(t, enforce.CapabilityNotPermitted, "PUT", customer, change)
	s.Agent(t, "denied").Allowed(t, "GET", "/_gateway/v1/whoami", "").WantFields(t, map[string]string{"own_user": "false"})

	agent.Allowed(t, "PUT", api+"/products/905", `{"meta_data":[{"key":"tracking","value":"<script>other()</script>"}]}`)
	refusedFor(t, agent, "unfiltered_html", call{method: "PUT", target: "/products/903", body: string(agent.Allowed(t, "GET", api+"/products/903?context=edit", "").Body)})
}

func TestARefusalDoesNotTellWhetherAValueIsTheStoredOne(t *testing.T) {
	s := openShop(t)
	for _, status := range []string{"publish", "draft"} {
		refusedFor(t, s.holding(t, []string{"read"}), "edit_products", call{method: "PUT", target: "/products/905", body: `{"status":"` + status + `"}`})
	}
}

func TestCoresRoutesDoNotGetRoundTheHoldsOnProducts(t *testing.T) {
	s := openShop(t)
	s.Site.PHP(t, `wp_insert_post(['import_id' => 907, 'post_type' => 'product', 'post_title' => 'Coming', 'post_status' => 'future', 'post_date' => '2099-01-01 00:00:00']);
		update_option('shop_rest_base', 'wares');`, nil)
	s.Reconfigure(t, gatewaytest.Config{Top: "approvals: {max_pending: 1000}", Agents: `keeper:
  user: administrator
  grant: [edit_posts, publish_posts, moderate_comments, publish_products, read_private_products, ` + strings.Join(words(onAnyObject("edit", "products")), ", ") + `]
  tools: {allow_write_tools: true}`})
	keeper := s.Agent(t, "keeper")
	const products, comments = "/wp-json/wp/v2/wares", "/wp-json/wp/v2/comments"

	// 901 is a draft, 902 is published and 907 is scheduled.
	for _, c := range [][3]string{
		{"POST", products, `{"title":"A","status":"publish"}`},
		{"POST", products + "?status=private", `{"title":"A"}`},
		{"POST", products, `{"title":"A","status":"future","date":"2099-01-01T00:00:00"}`},
		{"PUT", products + "/901", `{"status":"publish"}`},
		{"PATCH", "/wp-json/WP/v2/Wares/0901/", `{"status":"future"}`},
		{"POST", products + "/901/autosaves", `{"title":"A","status":"publish"}`},
		{"POST", products + "/902", `{"status":"draft"}`},
		{"POST", products + "/902", `{"date":"2099-01-01T00:00:00"}`},
		{"POST", products + "/907", `{"date":"2020-01-01T00:00:00"}`},
		{"POST", products + "/907", `{"status":"future","date_gmt":null}`},
		{"POST", "/wp-json/batch/v1", `{"requests":[{"path":"/wp/v2/wares/901","body":{"title":"A"}},{"path":"/wp/v2/wares/901","body":{"status":"publish"}}]}`},
		{"POST", comments, `{"post":902,"content":"Five stars"}`},
		{"POST", comments + "/1", `{"post":902}`},
		{"POST", comments + "/1", `{"post":"9.02e2"}`},
	} {
		keeper.Refused(t, enforce.ApprovalRequired, c[0], c[1], c[2])
	}
	tools := mcptest.Connect(t, keeper)
	tools.Refused(t, enforce.ApprovalRequired, "post-create", `{"type":"product","title":"B","status":"publish"}`)
	tools.Refused(t, enforce.ApprovalRequired, "post-update", `{"type":"product","id":904,"status":"publish"}`)

	t.Run("what publishes nothing is not held", func(t *testing.T) {
		keeper.Allowed(t, "POST", products, `{"title":"A"}`).WantFields(t, map[string]string{"status": "draft"})
		tools.Allowed(t, "post-create", `{"type":"product","title":"B"}`)
		for _, id := range []string{"/901", "/902", "/907"} {
			was := keeper.Allowed(t, "GET", products+id+"?context=edit&_fields=status,date,date_gmt,slug", "")
			keeper.Allowed(t, "PUT", products+id+"?title=New", string(was.Body)).WantFields(t, map[string]string{"status": was.Text("status"), "title.raw": "New"})
		}
		keeper.Allowed(t, "POST", "/wp-json/wp/v2/posts", `{"title":"A","status":"publish"}`)
		keeper.Allowed(t, "POST", comments, `{"post":{own_publish_post},"content":"Thanks"}`)
	})
	t.Run("a person can accept", func(t *testing.T) {
		held := keeper.Refused(t, enforce.ApprovalRequired, "PUT", products+"/901", `{"status":"publish"}`)
		if a, err := s.Operator().Accept(t.Context(), operator.Named("operator"), held.Text("data.approval.id")); err != nil || a.Status != approval.Accepted {
			t.Fatalf("%+v, %v", a, err)
		}
		keeper.Allowed(t, "GET", products+"/901", "").WantFields(t, map[string]string{"status": "publish"})
	})
}

func TestAConditionThatCouldNeverApplyIsAnError(t *testing.T) {
	for keys, want := range map[string]string{
		"when: a, when_sent: [b]":           `both "when" and "when_sent"`,
		"when_sent: []":                     "must name parameters",
		"when: a, one_of: [b]":              `"one_of"`,
		"when_sent: [a], one_of: []":        `"one_of"`,
		"requires: [], unless_stored: true": `"unless_stored"`,
		"when_sent: ['*.a']":                "must start with a parameter's name",
		"requires_any: []":                  "nobody could meet it",
		"requires: [], saves: [a.b]":        `"saves"`,
	} {
		_, err := ceilingmap.ParsePack([]byte(`{name: a, routes: [{match: "POST /a", ` + keys + `}]}`))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}

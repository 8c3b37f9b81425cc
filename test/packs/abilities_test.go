package packs

import (
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

func TestEachAbilityOfTheShopIsJudgedLikeTheRouteThatDoesTheSame(t *testing.T) {
	s := openShop(t)
	byRisk := []*gatewaytest.Agent{harmless: s.Agent(t, "attended"), dangerous: s.Agent(t, "trusted"), permanent: s.Agent(t, "reckless")}
	editProduct, deleteProduct, editOrder := onAnyObject("edit", "products"), onAnyObject("delete", "products"), onAnyObject("edit", "shop_orders")
	for _, c := range []call{
		{"GET", "products-query/run?input[id]=906", "", "read_private_products", harmless},
		{"GET", "orders-query/run?input[id]=916", "", "read_private_shop_orders", harmless},
		{"POST", "product-create/run", `{"input":{"name":"A"}}`, "publish_products", dangerous},
		{"POST", "product-update/run", `{"input":{"id":906,"name":"A"}}`, editProduct, dangerous},
		{"POST", "product-update/run", `{"input":{"id":904,"status":"publish"}}`, editProduct + " publish_products", dangerous},
		{"DELETE", "product-delete/run?input[id]=906", "", deleteProduct, dangerous},
		{"DELETE", "product-delete/run?input[id]=906&input[force]=1", "", deleteProduct, permanent},
		{"POST", "order-add-note/run", `{"input":{"id":916,"note":"A","customer_note":false}}`, editOrder, harmless},
		{"POST", "order-add-note/run", `{"input":{"id":916,"note":"A","customer_note":true}}`, editOrder, dangerous},
		{"POST", "order-update-status/run", `{"input":{"id":916,"status":"completed"}}`, editOrder, dangerous},
	} {
		target, needs := "/wp-json/wp-abilities/v1/abilities/woocommerce/"+c.target, words(c.needs)
		s.holding(t, needs).Allowed(t, c.method, target, c.body)
		if twin := s.Site.Twin(t, "administrator", append(needs, "read"), c.method, target, c.body); twin.Status != 200 {
			t.Errorf("the twin refuses %v: %v", c, gatewaytest.Reply(twin))
		}
		for _, capability := range needs {
			s.holding(t, without(s.capabilities, capability)).Refused(t, enforce.CapabilityNotPermitted, c.method, target, c.body)
		}
		if c.risk > harmless {
			byRisk[c.risk-1].Refused(t, enforce.ApprovalRequired, c.method, target, c.body)
		}
		byRisk[c.risk].Allowed(t, c.method, target, c.body)
	}

	tools := mcptest.Connect(t, byRisk[dangerous])
	tools.Refused(t, enforce.ApprovalRequired, "woocommerce-product-delete", `{"id":906,"force":true}`)
	tools.Refused(t, enforce.CapabilityNotPermitted, "woocommerce-product-update", `{"id":906,"description":"<script>a</script>"}`)
	tools.Refused(t, enforce.CapabilityNotPermitted, "woocommerce-product-create", `{"name":"<img src=\"https://example.com/a.png\">"}`)
}

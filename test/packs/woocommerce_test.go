// Package packs tests rule packs through a running gateway: the built-in one
// for WooCommerce, against a fixture plugin, and those that operators write.
package packs

import (
	_ "embed"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
	"wp-agent-gateway/wprest/routing"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

//go:embed testdata/shop.php
var shopPlugin string

const api = "/wp-json/wc/v3"

// shop is a gateway in front of the fixture. Its agent "person" is never held, and each of the
// others has every capability but unfiltered_html, and waives more than the one before.
type shop struct {
	*gatewaytest.Gateway
	capabilities []string
	tokens       map[string]*gatewaytest.Agent
}

func openShop(t *testing.T) *shop {
	t.Helper()
	site := wptest.Open(t)
	site.Plugin(t, "shop", shopPlugin)
	site.PHP(t, "shop_install();", nil)
	var needs []string
	for _, c := range allCalls() {
		needs = append(needs, c.needs)
	}
	s := &shop{capabilities: words(needs...), tokens: map[string]*gatewaytest.Agent{}}
	s.Gateway = gatewaytest.Start(t, site, gatewaytest.Config{Top: "approvals: {max_pending: 1000}", Agents: fmt.Sprintf(`person: {user: administrator, auth_source: user}
attended: {user: administrator, grant: [%[1]s], tools: {allow: [woocommerce/*]}}
trusted: {user: administrator, grant: [%[1]s], tools: {allow: [woocommerce/*]}, unattended: ["* /wc/v3/{rest...}", woocommerce/*]}
reckless: {user: administrator, grant: [%[1]s], tools: {allow: [woocommerce/*]}, unattended: ["* /wc/v3/{rest...}?force", "woocommerce/*?force"]}`, strings.Join(s.capabilities, ", "))})
	return s
}

// words returns the distinct words of the texts.
func words(texts ...string) []string {
	return slices.Compact(slices.Sorted(strings.FieldsSeq(strings.Join(texts, " "))))
}

func without(capabilities []string, one string) []string {
	return slices.DeleteFunc(slices.Clone(capabilities), func(c string) bool { return c == one })
}

// holding returns a person whose token has only these capabilities.
func (s *shop) holding(t *testing.T, capabilities []string) *gatewaytest.Agent {
	t.Helper()
	key := strings.Join(capabilities, " ")
	if s.tokens[key] == nil {
		s.tokens[key] = s.Agent(t, "person", capabilities...)
	}
	return s.tokens[key]
}

func (s *shop) twinAllows(t *testing.T, capabilities []string, c call) bool {
	t.Helper()
	reply := s.Site.Twin(t, "administrator", capabilities, c.method, api+c.target, c.body)
	if reply.Status != http.StatusOK && reply.Status != http.StatusForbidden {
		t.Fatalf("the twin's %v: %v", c, gatewaytest.Reply(reply))
	}
	return reply.Status == http.StatusOK
}

func refusedFor(t *testing.T, agent *gatewaytest.Agent, capability string, c call) gatewaytest.Reply {
	t.Helper()
	reply := agent.Refused(t, enforce.CapabilityNotPermitted, c.method, api+c.target, c.body)
	if got := reply.Text("data.required_capability"); got != capability {
		t.Errorf("%s %s %s lacks %q, want %q", c.method, c.target, c.body, got, capability)
	}
	return reply
}

func TestEachCallNeedsJustItsCapabilitiesAndTheTwinAgrees(t *testing.T) {
	s := openShop(t)
	for _, c := range allCalls() {
		needs := words(c.needs)
		s.holding(t, needs).Allowed(t, c.method, api+c.target, c.body)
		if !s.twinAllows(t, needs, c) {
			t.Errorf("the twin refuses %v, which the gateway allows", c)
		}
		for _, capability := range needs {
			refusedFor(t, s.holding(t, without(s.capabilities, capability)), capability, c)
		}
	}
}

func TestTheCallsReachEveryHandlerOfTheFixture(t *testing.T) {
	index, err := routing.ParseIndex(openShop(t).Site.Direct(t, "", "GET", api, "").Body)
	if err != nil {
		t.Fatal(err)
	}
	reached := map[string]bool{"GET /wc/v3": true}
	for _, c := range allCalls() {
		route, _, _ := strings.Cut(c.target, "?")
		match := index.Find(c.method, "/wc/v3"+strings.TrimSuffix(route, "/"))
		if match == nil {
			t.Fatalf("the fixture has no handler for %v", c)
		}
		for _, method := range match.Methods {
			reached[method+" "+match.Template] = true
		}
	}
	for route := range index.Routes() {
		for _, method := range route.Methods() {
			if !reached[method+" "+route.Template] {
				t.Errorf("no call reaches %s %s", method, route.Template)
			}
		}
	}
}

func TestTheWorstCaseCoversEveryObjectAndAsksNothingNeedless(t *testing.T) {
	s := openShop(t)
	for _, kind := range []struct {
		base, plural string
		ids          []int
	}{
		{"/products", "products", []int{906, 905, 901, 902, 903, 904}},
		{"/orders", "shop_orders", []int{916, 915, 911, 917, 912, 913, 914}},
		{"/coupons", "shop_coupons", []int{926, 925, 921, 922, 923, 924}},
	} {
		for verb, method := range map[string]string{"edit": "PUT", "delete": "DELETE"} {
			twinAllowsAll := func(capabilities []string) bool {
				return !slices.ContainsFunc(kind.ids, func(id int) bool {
					return !s.twinAllows(t, capabilities, call{method: method, target: fmt.Sprint(kind.base, "/", id)})
				})
			}
			needs := words(onAnyObject(verb, kind.plural))
			if !twinAllowsAll(needs) {
				t.Errorf("%v is not enough for every object", needs)
			}
			for _, capability := range needs {
				if twinAllowsAll(without(needs, capability)) {
					t.Errorf("no object needs %s", capability)
				}
			}
		}
	}
}

func TestDangerousCallsAreHeldAndPermanentOnesNeedAForcedWaiver(t *testing.T) {
	s := openShop(t)
	byRisk := []*gatewaytest.Agent{harmless: s.Agent(t, "attended"), dangerous: s.Agent(t, "trusted"), permanent: s.Agent(t, "reckless")}
	for _, c := range allCalls() {
		if c.risk > harmless {
			byRisk[c.risk-1].Refused(t, enforce.ApprovalRequired, c.method, api+c.target, c.body)
		}
		byRisk[c.risk].Allowed(t, c.method, api+c.target, c.body)
	}
}

func TestHTMLThatKsesWouldStripNeedsUnfilteredHTML(t *testing.T) {
	s := openShop(t)
	filtered, unfiltered := s.holding(t, s.capabilities), s.holding(t, append([]string{"unfiltered_html"}, s.capabilities...))
	callsWith := func(html string) []call {
		calls := []call{
			{method: "PUT", target: "/settings/general/notice", body: `{"value":"` + html + `"}`},
			{method: "PUT", target: "/settings/batch", body: `{"update":[{"value":"` + html + `"}]}`},
			{method: "PUT", target: "/settings/general/batch", body: `{"update":[{"value":"` + html + `"}]}`},
			{method: "PUT", target: "/payment_gateways/cod", body: `{"settings":{"instructions":"` + html + `"}}`},
			{method: "PUT", target: "/products/906", body: `{"meta_data":[{"key":"tab","value":{"body":"` + html + `"}}]}`},
		}
		for _, f := range families() {
			item := `{"` + f.html + `":"` + html + `"}`
			calls = append(calls, call{method: "POST", target: f.base, body: item})
			if f.edit != "" {
				calls = append(calls, call{method: "PUT", target: f.base + "/" + f.id, body: item})
			}
			if f.batch != "" {
				calls = append(calls,
					call{method: "POST", target: f.base + "/batch", body: `{"create":[{},` + item + `]}`},
					call{method: "POST", target: f.base + "/batch", body: `{"update":[` + item + `]}`},
					call{method: "POST", target: f.base + "/batch?" + f.html + "=" + url.QueryEscape(html), body: `{"create":[{}]}`})
			}
		}
		return calls
	}
	scripts := callsWith("<script>alert(1)</script>")
	for _, c := range scripts {
		if reply := refusedFor(t, filtered, "unfiltered_html", c); !strings.Contains(reply.Text("message"), "script") {
			t.Errorf("the refusal does not name the construct: %v", reply)
		}
	}
	unfiltered.Allowed(t, scripts[0].method, api+scripts[0].target, scripts[0].body)
	for _, c := range callsWith("<strong>1 < 2</strong> &amp; ☕") {
		filtered.Allowed(t, c.method, api+c.target, c.body)
	}
}

func TestNobodyChangesTheActingUsersAccountThroughCustomers(t *testing.T) {
	s := openShop(t)
	self := strings.NewReplacer("SELF", fmt.Sprint(s.Site.Users["administrator"].ID))
	for _, agent := range []*gatewaytest.Agent{s.Agent(t, "person"), s.Agent(t, "reckless")} {
		for _, c := range [][3]string{
			{"PUT", "/customers/SELF", `{"password":"new"}`},
			{"PATCH", "/customers/00SELF", `{"email":"new@example.com"}`},
			{"POST", "/Customers/SELF/?role=customer", ""},
			{"POST", "/customers?id=SELF", `{"password":"new"}`},
			{"POST", "/customers/batch", `{"update":[{"id":77},{"id":SELF,"password":"new"}]}`},
			{"POST", "/customers/batch", `{"update":{"a":{"id":"SELF.0","email":"new@example.com"}}}`},
			{"POST", "/customers/batch?update[0][id]=SELF&update[0][password]=new", ""},
		} {
			agent.Refused(t, enforce.NeverAllowed, c[0], api+self.Replace(c[1]), self.Replace(c[2]))
		}
		agent.Allowed(t, "PUT", api+"/customers/77", `{"password":"<new"}`)
		agent.Allowed(t, "PUT", api+"/customers/batch", `{"update":[{"id":77,"password":"<new"}]}`)
	}
}

func TestARouteThatThePackDoesNotKnowIsUnmapped(t *testing.T) {
	s := openShop(t)
	s.Site.Plugin(t, "shop-extension", `add_action('rest_api_init', function (): void {
		shop_route('/products/export', ['GET' => 'export', SHOP_WRITE => 'export']);
		shop_route('/orders/(?P<id>[\d]+)/capture', ['POST' => 'manage_woocommerce']);
	});`)
	agent := s.Agent(t, "reckless")
	for _, c := range [][2]string{{"GET", "/products/export"}, {"PUT", "/products/export?status=publish"}, {"POST", "/orders/916/capture"}} {
		agent.Refused(t, enforce.Unmapped, c[0], api+c[1], "")
	}
}

func TestAWaiverForOneObjectDoesNotCoverTheBatch(t *testing.T) {
	s := openShop(t)
	s.Reconfigure(t, gatewaytest.Config{Agents: `clerk:
  user: administrator
  grant: [publish_shop_orders, edit_others_shop_orders]
  unattended: ["POST /wc/v3/orders/{id}"]`})
	s.Agent(t, "clerk").Refused(t, enforce.ApprovalRequired, "POST", api+"/orders/batch", `{"create":[{"set_paid":true}]}`)
}

func TestAProductsNameIsJudgedAsATitle(t *testing.T) {
	s := openShop(t)
	refusedFor(t, s.holding(t, s.capabilities), "unfiltered_html", call{method: "PUT", target: "/products/906", body: `{"name":"<img src=\"https://example.com/a.png\">"}`})
}

func TestNobodyWritesTheActingUsersMeta(t *testing.T) {
	s := openShop(t)
	self, agent := fmt.Sprint(s.Site.Users["administrator"].ID), s.Agent(t, "reckless")
	agent.Refused(t, enforce.NeverAllowed, "PUT", api+"/customers/"+self, `{"meta_data":[{"key":"wp_capabilities","value":{"subscriber":true}}]}`)
}

package packs

import (
	"strings"
	"testing"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
)

// costs is a plugin that adds a field to the shop's objects, in a batch too.
const costs = `add_filter('shop_fields', fn(array $fields): array => $fields + ['margin' => 'secret'` + inBatch + `]);`

const inBatch = `, 'create' => [['id' => 1, 'margin' => 'secret']], 'delete' => [['deleted' => true, 'previous' => ['margin' => 'secret']]]`

func TestAnotherPluginsFieldOnTheShopsRoutesNeedsARuleWithSurplus(t *testing.T) {
	s := openShop(t)
	s.Site.Plugin(t, "costs", costs)
	agent := s.Agent(t, "reckless")
	for _, c := range [][3]string{
		{"GET", "/products/901", ""}, {"GET", "/orders/916?_fields=margin", ""}, {"PUT", "/coupons/926", `{"amount":"5"}`}, {"POST", "/products/batch", `{"create":[]}`},
	} {
		if reply := agent.Allowed(t, c[0], api+c[1], c[2]); strings.Contains(string(reply.Body), "secret") {
			t.Errorf("%s %s gave %v", c[0], c[1], reply)
		}
	}
	writes := [][2]string{
		{"/products/901", `{"margin":"1"}`}, {"/products/901", `{"margin":"secret"}`}, {"/products/901?margin=1", ""},
		{"/products/batch", `{"update":[{"id":901,"margin":"1"}]}`}, {"/products/batch", `{"create":{"a":{"margin":"1"}}}`},
	}
	for _, c := range writes {
		if reply := agent.Refused(t, enforce.Unmapped, "PUT", api+c[0], c[1]); !strings.Contains(reply.Text("message"), `"margin"`) {
			t.Errorf("the refusal does not name the field: %v", reply)
		}
	}

	s.Reconfigure(t, gatewaytest.Config{Site: "fields: {margin: {requires: [edit_products]}}",
		Agents: `clerk: {user: administrator, grant: [` + strings.Join(s.capabilities, ", ") + `], unattended: ["* /wc/v3/{rest...}"]}`})
	clerk := s.Agent(t, "clerk")
	for _, c := range writes {
		if reply := clerk.Allowed(t, "PUT", api+c[0], c[1]); reply.Text("margin") != "secret" {
			t.Errorf("a rule opens the field, and PUT %s gave %v", c[0], reply)
		}
	}
}

func TestAnotherPluginsFieldIsNoWayAroundAnOwnUsersApproval(t *testing.T) {
	s := openShop(t)
	s.Site.Plugin(t, "costs", strings.Replace(costs, inBatch, "", 1))
	s.Site.PHP(t, `get_user_by('login', 'author')->set_role('shop_manager');`, nil)
	s.Reconfigure(t, gatewaytest.Config{Agents: "manager: {user: author, role: shop_manager, grant_with_approval: [publish_products]}"})
	manager := s.Agent(t, "manager")
	read := manager.Allowed(t, "GET", api+"/products/901?context=edit", "")
	if read.Text("margin") != "secret" {
		t.Fatalf("an own user reads every field, and got %v", read)
	}
	manager.Allowed(t, "PUT", api+"/products/901?regular_price=12", string(read.Body))
	manager.Refused(t, enforce.ApprovalRequired, "PUT", api+"/products/901", `{"margin":"1"}`)
}

func TestOwnFieldsForARouteThatThePackLacksAreAnError(t *testing.T) {
	_, err := ceilingmap.ParsePack([]byte(`{name: a, routes: [{match: "GET /a/v1/events", requires: []}], own_fields: {/a/v1/event: [id]}}`))
	if err == nil || !strings.Contains(err.Error(), `"/a/v1/event"`) {
		t.Errorf("got %v, want an error that names the route", err)
	}
}

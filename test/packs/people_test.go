package packs

import (
	"errors"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestOnlyWhoManagesTheShopAcceptsItsCalls(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "shop", shopPlugin)
	site.PHP(t, "shop_install(); get_user_by('login', 'author')->set_role('shop_manager');", nil)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Site: "sign_in: true",
		Agents: `asker: {user: administrator, auth_source: user, policies: [{when: "true", then: hold, because: Everything waits.}]}`})
	id := g.Agent(t, "asker").Refused(t, enforce.ApprovalRequired, "PUT", api+"/products/902", `{"regular_price":"5"}`).Text("data.approval.id")
	created := g.Agent(t, "asker").Refused(t, enforce.ApprovalRequired, "POST", api+"/products", `{"name":"Hat &amp; scarf"}`)
	testkit.Equal(t, "a new product's heading", created.Text("data.approval.preview.summary"), `Send POST /wc/v3/products for "Hat & scarf".`)
	accept := func(login string) (*approval.Approval, error) {
		g.SignIn(t, login)
		return g.Operator().Accept(t.Context(), operator.AsPerson(signin.Person{Site: "blog", UserID: site.Users[login].ID, Login: login}), id)
	}
	if _, err := accept("editor"); !errors.Is(err, approval.ErrNotFound) {
		t.Errorf("an editor got the error %v", err)
	}
	testkit.Equal(t, "the shop's writes", len(site.Rows(t, "SELECT 1 FROM wp_options WHERE option_name = 'shop_writes'")), 0)
	a, err := accept("author")
	testkit.Must(t, err)
	testkit.Equal(t, "the status", a.Status, approval.Accepted)
}

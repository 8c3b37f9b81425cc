//go:build slow

package people_test

import (
	"testing"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestEveryRoleVouchesOnlyForWhatWordPressLetsItDo(t *testing.T) {
	compareWithWordPress(t, heldCases, undoCases, func(vouchCase) []string { return roles })
}

func TestAnEditorAcceptsTheWorkOfEveryStockAgent(t *testing.T) {
	everydayWork(t, wptest.Open(t), "drafter", "writer", "reviser")
}

func TestOnANetworkOnlyASureSuperAdminCountsAsOne(t *testing.T) {
	site := wptest.OpenNetwork(t)
	r := start(t, site, gatewaytest.Config{Agents: "asker: {user: administrator, auth_source: user, connect: true, " + holdAll + "}"})
	super, local := r.signIn("superadmin"), r.signIn("siteadmin")
	id := r.hold("asker", "POST", posts+"/{own_draft_post}", `{"content":"`+script+`"}`)
	r.refused(operator.ErrNotAllowed, `"unfiltered_html"`, r.accepting(local, id))
	testkit.Equal(t, "what a super admin may hand over", r.connectable(super), "asker")
	r.accept(super, id, approval.Accepted)

	// Without these signs, an agent's user would be taken for a super admin.
	site.Plugin(t, "hardening", `add_filter('rest_endpoints', fn($routes) => array_filter($routes, fn($route) => !str_starts_with($route, '/wp-site-health'), ARRAY_FILTER_USE_KEY));
		remove_action('rest_api_init', 'rest_api_default_filters');`)
	id = r.hold("asker", "POST", posts+"/{others_draft_post}", `{"content":"`+script+`"}`)
	r.refused(operator.ErrNotAllowed, `"unfiltered_html"`, r.accepting(local, id))
	testkit.Equal(t, "what the site's administrator may hand over", r.connectable(local), "")
}

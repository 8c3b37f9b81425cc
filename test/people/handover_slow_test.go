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

func TestAPersonHandsOverOnlyWhatTheyCouldDo(t *testing.T) {
	r := start(t, wptest.Open(t), gatewaytest.Config{Agents: `closed: {user: subscriber}
reader: {user: subscriber, role: subscriber, connect: true}
drafter: {user: contributor, role: contributor, connect: true}
asking: {user: administrator, grant: [edit_posts], grant_with_approval: [manage_options], connect: true}
borrower: {user: editor, connect: true}
observed: {user: administrator, grant: [edit_posts], mode: observe, connect: true}
open: {user: administrator, auth_source: user, deny: [manage_options], connect: true}
self: {user: author, auth_source: user, connect: true}`})
	// Those whose own account an agent uses need no right over others' posts or profiles.
	for role, want := range map[string]string{
		"author": "borrower reader self", "editor": "borrower drafter reader",
		"administrator": "asking borrower drafter observed open reader self",
	} {
		testkit.Equal(t, "what "+role+" may hand over", r.connectable(r.signIn(role)), want)
	}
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

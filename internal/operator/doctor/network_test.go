package doctor

import (
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/untidy"
	"wp-agent-gateway/test/wptest"
)

func TestOnANetworkAGrantWithoutTheNetworksCapabilityIsNamed(t *testing.T) {
	site := wptest.OpenNetwork(t)
	findings := examine(t, &untidy.Site{Site: site, Front: site.URL}, setting{
		role:   "superadmin",
		agents: "a: {user: superadmin, grant: [edit_pages, manage_options, edit_users, activate_plugins, manage_network_plugins]}",
	})
	if got := find(findings, "network_grant").Items; !slices.Equal(got, []string{"edit_users needs manage_network_users"}) {
		t.Errorf("got %q", got)
	}
	if got := find(findings, "privacy_page").Message; !strings.Contains(got, "manage_network") {
		t.Errorf("the warning about the privacy page: %q", got)
	}
	if f := find(findings, "grant"); f.Message != "" {
		t.Errorf("a super admin lacks nothing: %v", f)
	}
}

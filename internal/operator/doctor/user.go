package doctor

import (
	"fmt"
	"slices"
	"strings"

	"wp-agent-gateway/internal/door/mcp"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
)

// role is a core role, and the capabilities that it adds to those before it.
type role struct{ name, adds string }

// coreRoles follows populate_roles, weakest first.
func coreRoles() []role {
	return []role{
		{"subscriber", "read"},
		{"contributor", "edit_posts delete_posts"},
		{"author", "publish_posts edit_published_posts delete_published_posts upload_files"},
		{"editor", `edit_others_posts delete_others_posts edit_private_posts delete_private_posts read_private_posts
			edit_pages edit_others_pages edit_published_pages edit_private_pages publish_pages read_private_pages
			delete_pages delete_others_pages delete_published_pages delete_private_pages
			manage_categories manage_links moderate_comments unfiltered_html`},
		{"administrator", `manage_options edit_dashboard edit_files import export unfiltered_upload update_core
			list_users create_users edit_users delete_users promote_users remove_users
			activate_plugins install_plugins update_plugins edit_plugins delete_plugins
			switch_themes install_themes update_themes edit_themes delete_themes edit_theme_options`},
	}
}

func (e *examination) checkUser(m *ceilingmap.Map, login string) {
	for _, problem := range e.config.UserWarnings(e.site.Name, login, m.UserCapabilities, m.Capabilities()) {
		if !slices.Contains(e.config.Warnings, problem) {
			e.add(Finding{Level: Warning, Check: "grant", User: login, Message: problem.String()})
		}
	}
	agents := e.agentsOf(login)
	if len(agents) == 0 {
		e.add(Finding{Level: Warning, Check: "unused_user", User: login, Message: "no agent acts as this user",
			Remedy: "Remove it from the configuration, and revoke its application password."})
		return
	}
	var needed []string
	catalog := mcp.NewCatalog(m)
	for _, agent := range agents {
		e.checkAgent(m, catalog, agent)
		can := usable(agent, m)
		needed = append(needed, can...)
		e.checkNetworkGrants(m, agent.Name, can)
		lacks := func(capability string) bool { return !slices.Contains(can, capability) }
		mustGuess := e.site.PrivacyPage == nil && agent.PrincipalAs(m.User).HasSurplus()
		if privacy := m.PrivacyCapabilities(); mustGuess && slices.ContainsFunc(can, changesPages) && slices.ContainsFunc(privacy, lacks) {
			e.add(Finding{Level: Warning, Check: "privacy_page", Agent: agent.Name,
				Message: "the agent may edit pages, and the gateway can only guess which is the privacy policy page, for which WordPress also asks " + strings.Join(privacy, " and "),
				Remedy:  fmt.Sprintf("Set sites.%s.privacy_page to the id of the page under Settings > Privacy, or to 0 if there is none.", e.site.Name)})
		}
	}
	// While a role does not fit, what its agent needs is unknown.
	if slices.ContainsFunc(agents, func(agent *config.Agent) bool { return agent.PrincipalAs(m.User).RoleMismatch() != "" }) {
		return
	}
	e.checkStrength(login, m.UserCapabilities, needed)
}

// checkNetworkGrants finds the capabilities that do nothing without one of the network's.
func (e *examination) checkNetworkGrants(m *ceilingmap.Map, agent string, can []string) {
	var idle []string
	for _, capability := range slices.Sorted(slices.Values(can)) {
		if paired := m.NetworkCapability(capability); paired != "" && !slices.Contains(can, paired) {
			idle = append(idle, capability+" needs "+paired)
		}
	}
	e.list(Finding{Level: Warning, Check: "network_grant", Agent: agent, Items: idle,
		Message: "on a multisite network, these grants do nothing without one of the network's capabilities",
		Remedy:  "Grant that capability too, if the agent may act for the whole network. Otherwise remove the grant."})
}

// usable lists the user's capabilities that lie within the agent's ceiling.
func usable(agent *config.Agent, m *ceilingmap.Map) []string {
	ceiling := agent.PrincipalAs(m.User).Ceiling
	var can []string
	for capability, held := range m.UserCapabilities {
		if held && ceiling.Allows(capability) {
			can = append(can, capability)
		}
	}
	return can
}

func changesPages(capability string) bool {
	return strings.HasSuffix(capability, "_pages") && (strings.HasPrefix(capability, "edit_") || strings.HasPrefix(capability, "delete_"))
}

// checkStrength warns if the user holds core capabilities beyond the weakest role that has those needed.
func (e *examination) checkStrength(login string, held map[string]bool, needed []string) {
	slices.Sort(needed)
	needed = slices.Compact(needed)
	weakest, surplus := "subscriber", 0
	for _, r := range coreRoles() {
		adds, before := strings.Fields(r.adds), len(needed)
		needed = slices.DeleteFunc(needed, func(capability string) bool { return slices.Contains(adds, capability) })
		if len(needed) < before || r.name == weakest {
			weakest, surplus = r.name, 0
			continue
		}
		surplus += len(slices.DeleteFunc(adds, func(capability string) bool { return !held[capability] }))
	}
	if surplus == 0 {
		return
	}
	enough := "the role " + weakest
	if len(needed) > 0 {
		enough += ", with " + strings.Join(needed, ", ") + " added,"
	}
	e.add(Finding{Level: Warning, Check: "strong_user", User: login,
		Message: "the user is stronger than any of its agents needs: " + enough + " would do",
		Remedy:  "Give the gateway a user with that role, so that a leak of its password costs less."})
}

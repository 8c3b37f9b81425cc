package ceilingmap

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// This file has what differs on a multisite network. There a super admin holds every
// capability, whatever its map says, and WordPress asks more of everybody else.

// installation says whether a site is part of a multisite network.
type installation int

// A site that hides the signs of both may be either, and is held to the rules of both.
const (
	maybeNetwork installation = iota
	singleSite
	multisite
)

// IsSingleSite reports whether a site's index shows that it is surely no part of a network.
func IsSingleSite(index jsontext.Value) bool { return installationOf(index) == singleSite }

// installationOf reads the site's index, which is the same for every user.
func installationOf(index jsontext.Value) installation {
	routes := rawjson.Members(rawjson.At(index, "routes"))
	postArgs := func(route string) jsontext.Value {
		for endpoint := range rawjson.Elements(rawjson.At(routes.Get(route), "endpoints")) {
			if slices.Contains(rawjson.Strings(rawjson.At(endpoint, "methods")), "POST") {
				return rawjson.At(endpoint, "args")
			}
		}
		return nil
	}
	statuses := rawjson.Strings(rawjson.At(postArgs("/wp/v2/plugins"), "status", "enum"))
	settings := rawjson.Members(postArgs("/wp/v2/settings"))
	switch {
	case slices.Contains(statuses, "network-active"):
		return multisite
	case len(statuses) > 0:
		return singleSite
	case settings.Get("url") != nil && settings.Get("email") != nil: // register_initial_settings
		return singleSite
	}
	return maybeNetwork
}

// networkCapabilities follows the is_multisite branches of map_meta_cap. It gives, for a
// capability, the network's capability that must go with it.
//
// WordPress itself pairs edit_users and activate_plugins so. The others it keeps for super
// admins, which a user who holds only a ceiling is not. For them, the network's capability
// is the operator's word that the agent may act as one.
var networkCapabilities = map[string]string{
	"edit_users":   "manage_network_users",
	"create_users": "manage_network_users",
	"delete_users": "manage_network_users",

	"activate_plugins": "manage_network_plugins",
	"install_plugins":  "manage_network_plugins",
	"update_plugins":   "manage_network_plugins",
	"edit_plugins":     "manage_network_plugins",
	"delete_plugins":   "manage_network_plugins",

	"install_themes": "manage_network_themes",
	"update_themes":  "manage_network_themes",
	"edit_themes":    "manage_network_themes",
	"delete_themes":  "manage_network_themes",

	"unfiltered_html":         "manage_network",
	"unfiltered_upload":       "manage_network",
	"edit_files":              "manage_network",
	"update_core":             "manage_network",
	"install_languages":       "manage_network",
	"view_site_health_checks": "manage_network",
}

// otherCoreCapabilities are those that neither networkCapabilities nor a type or taxonomy names.
const otherCoreCapabilities = `read import export edit_dashboard manage_links manage_options moderate_comments
	list_users promote_users remove_users switch_themes edit_theme_options resume_plugins resume_themes
	create_sites delete_sites manage_sites manage_network_options upgrade_network`

// superAdminCapabilities follows WP_User::has_cap, as far as anything here can ask for a capability.
func (m *Map) superAdminCapabilities() map[string]bool {
	names := slices.Concat(m.Capabilities(), strings.Fields(otherCoreCapabilities),
		slices.Collect(maps.Keys(networkCapabilities)), slices.Collect(maps.Values(networkCapabilities)))
	names = append(names, CapabilitiesIn(m.rules.allPacks())...)
	for _, tool := range m.tools {
		names = append(names, tool.Requires...)
	}
	held := map[string]bool{}
	for _, name := range names {
		held[primitive(name)] = true
	}
	delete(held, "do_not_allow")
	return held
}

// NetworkCapability returns the one that must go with a capability here, or "". If the
// user lacks it too, the site decides: a network may let its sites' administrators do more.
func (m *Map) NetworkCapability(capability string) string {
	if paired := networkCapabilities[capability]; m.installation != singleSite && m.UserCapabilities[paired] {
		return paired
	}
	return ""
}

// onNetwork adds the network's capabilities to each way of meeting a need.
func (m *Map) onNetwork(c caps) caps {
	if m.installation == singleSite {
		return c
	}
	c = slices.Clone(c)
	for i, list := range c {
		for _, capability := range list {
			if paired := m.NetworkCapability(capability); paired != "" {
				c[i] = union(c[i], []string{paired})
			}
		}
	}
	return c
}

// holdsOnNetwork makes holds agree with onNetwork.
func (m *Map) holdsOnNetwork(holds func(string) bool) func(string) bool {
	if m.installation == singleSite {
		return holds
	}
	return func(capability string) bool {
		paired := m.NetworkCapability(capability)
		return holds(capability) && (paired == "" || holds(paired))
	}
}

// PrivacyCapabilities are what the privacy policy page also needs. They follow the case manage_privacy_options of map_meta_cap.
func (m *Map) PrivacyCapabilities() []string {
	switch {
	case m.installation == singleSite || !m.UserCapabilities["manage_network"]:
		return []string{"manage_options"}
	case m.installation == multisite:
		return []string{"manage_network"}
	}
	return []string{"manage_options", "manage_network"}
}

// judgeUserOfAnotherSite is for a plugin's route that reads the user in its path. Core's
// route finds only this site's members, whereas a plugin may show a super admin anybody.
func (r *resolution) judgeUserOfAnotherSite() {
	paired := r.NetworkCapability("edit_users")
	if paired == "" || r.match == nil {
		return
	}
	for capture := range r.match.Captures {
		r.need("Reading a user who is not a member of this site", r.either(all(paired), func() caps {
			if r.ask(itemRoute(usersPath, r.id(capture)), "_fields", "id").ok() {
				return anyone
			}
			return unknown
		}))
	}
}

// keeperOfMarkup says who has unfiltered_html on a site whose user lacks it, following map_meta_cap. It is "" if
// the user is one of those itself, and so shows that nobody has it.
func (m *Map) keeperOfMarkup() string {
	const unless = " can save it and keep that markup, unless the site sets DISALLOW_UNFILTERED_HTML."
	hasRole := slices.Contains(m.User.Roles, "editor") || slices.Contains(m.User.Roles, "administrator")
	switch {
	case m.installation == singleSite && hasRole, m.installation == multisite && m.UserCapabilities["manage_network"]:
		return ""
	case m.installation == singleSite:
		return "A user with the role editor or administrator" + unless
	case m.installation == multisite:
		return "Only a super admin of the network" + unless
	}
	return "An editor or an administrator, or on a network only a super admin," + unless
}

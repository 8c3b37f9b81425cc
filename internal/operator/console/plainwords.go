package console

import (
	"slices"
	"strings"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
)

// This file says in plain words what an agent can do. Where it cannot be exact, it overstates what needs no approval.

// phrase is something that any one of some capabilities allows.
type phrase struct {
	words, capabilities string
	// dangerous is set if an autonomous agent's calls of this kind wait for approval although they are granted.
	dangerous bool
}

var phrases = []phrase{
	{"Read what is published on the site", "read", false},
	{"Read private posts", "read_private_posts", false},
	{"Read private pages", "read_private_pages", false},
	{"Write posts as drafts, and edit those drafts", "edit_posts", false},
	{"Publish posts", "publish_posts", false},
	{"Change published posts that it may edit", "edit_published_posts", false},
	{"Read and edit other people's posts", "edit_others_posts", false},
	{"Edit private posts", "edit_private_posts", false},
	{"Write pages as drafts, and edit those drafts", "edit_pages", false},
	{"Publish pages", "publish_pages", false},
	{"Change published pages that it may edit", "edit_published_pages", false},
	{"Read and edit other people's pages", "edit_others_pages", false},
	{"Edit private pages", "edit_private_pages", false},
	{"Upload images and other files", "upload_files", false},
	{"Upload files of any type", "unfiltered_upload", false},
	{"Put any HTML into content, scripts included", "unfiltered_html", false},
	{"Create and rename categories and tags", "manage_categories", false},
	{"Manage the site's list of links", "manage_links", false},
	{"Read and edit comments, with their authors' addresses", "moderate_comments", false},
	{"See the site's users", "list_users", false},
	{"Read the site's settings, and use what is meant for administrators", "manage_options", false},
	{"Import and export content", "import export", false},
	{"Change the dashboard", "edit_dashboard", false},
	{"Delete its own drafts of posts", "delete_posts", true},
	{"Delete published or private posts", "delete_published_posts delete_private_posts", true},
	{"Delete other people's posts", "delete_others_posts", true},
	{"Delete its own drafts of pages", "delete_pages", true},
	{"Delete published or private pages", "delete_published_pages delete_private_pages", true},
	{"Delete other people's pages", "delete_others_pages", true},
	{"Delete categories and tags", "manage_categories", true},
	{"Approve, reject and delete comments", "moderate_comments", true},
	{"Change the site's settings", "manage_options", true},
	{"Change menus, templates and styles", "edit_theme_options", true},
	{"Add users", "create_users", true},
	{"Change users and their roles", "edit_users promote_users", true},
	{"Remove users", "delete_users remove_users", true},
	{"Install, turn on, turn off or remove plugins", "install_plugins activate_plugins delete_plugins", true},
	{"Install, switch or remove themes", "install_themes switch_themes delete_themes", false},
	{"Update WordPress, plugins or themes", "update_core update_plugins update_themes", false},
	{"Edit the code of plugins or themes", "edit_plugins edit_themes edit_files", false},
}

// plainWords is what an agent can do, as sentences without their full stop.
type plainWords struct {
	Name string
	// Warning is set for an agent that is not held to a list of capabilities.
	Warning             string
	Alone, Waits, Never []string
}

func inPlainWords(agent *config.Agent, s operator.Standing) plainWords {
	a := plainWords{Name: agent.Name}
	if s.Kind == operator.Visitor {
		a.Alone = []string{"Read what any visitor of the site can read"}
		return a
	}
	// What "unattended" waives is named by route and by tool, so none of it is promised to wait.
	holdsDangerous := agent.Autonomous() && len(agent.Unattended) == 0
	for _, p := range phrases {
		switch alone := p.isIn(s.Alone); {
		case alone && (!p.dangerous || !holdsDangerous):
			a.Alone = append(a.Alone, p.words)
		case alone || p.isIn(s.WithApproval):
			a.Waits = append(a.Waits, p.words)
		}
	}
	a.Alone = append(a.Alone, ofPlugins(s.Alone)...)
	a.Waits = append(a.Waits, ofPlugins(s.WithApproval)...)
	if holdsDangerous {
		a.Waits = append(a.Waits, "Any risky change, such as a deletion, that it is allowed to make at all")
	} else if agent.Autonomous() {
		a.Waits = append(a.Waits, "Any risky change, such as a deletion, that it is allowed to make at all, except by "+strings.Join(agent.Unattended, ", "))
	}
	for _, policy := range agent.Policies {
		if policy.Then == config.HoldCall {
			a.Waits = append(a.Waits, "What falls under this rule: "+strings.TrimSuffix(policy.Because, "."))
		} else {
			a.Never = append(a.Never, strings.TrimSuffix(policy.Because, "."))
		}
	}
	everything := "Everything that the WordPress user " + agent.User + " can do"
	switch {
	case agent.Mode == config.Observe:
		a.Warning = "This agent is only being observed, so it is not held to its list of tasks."
		a.Alone = []string{everything}
	case slices.Contains(s.Alone, "*"):
		a.Warning = "This agent is not limited to a list of tasks."
		a.Alone = []string{everything}
		if len(agent.Deny) > 0 {
			a.Never = append(a.Never, "It may not use these rights: "+spelledOut(agent.Deny))
		}
	}
	return a
}

func (p phrase) isIn(held []string) bool {
	return slices.ContainsFunc(strings.Fields(p.capabilities), func(capability string) bool { return slices.Contains(held, capability) })
}

// ofPlugins returns one line for the capabilities that have no phrase, or none.
func ofPlugins(capabilities []string) []string {
	unknown := slices.DeleteFunc(slices.Clone(capabilities), func(capability string) bool {
		return capability == "*" || slices.ContainsFunc(phrases, func(p phrase) bool { return p.isIn([]string{capability}) })
	})
	if len(unknown) == 0 {
		return nil
	}
	return []string{"What the site and its plugins allow with these rights: " + spelledOut(unknown)}
}

func spelledOut(capabilities []string) string {
	return strings.ReplaceAll(strings.Join(capabilities, ", "), "_", " ")
}

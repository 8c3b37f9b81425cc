package twin

import (
	"slices"
	"strings"
)

// subject is a ceiling on one user's credential.
type subject struct {
	name    string
	user    string // the login, which is also the user's role, or "visitor"
	ceiling []string
	// isRole says that the ceiling is all that the role called name holds. The twin then really has that role.
	isRole bool
}

func on(user, name string, ceiling []string) subject {
	return subject{name: name, user: user, ceiling: ceiling}
}

func (s subject) String() string { return s.name + " on " + s.user }

func (s subject) holds(capability string) bool { return slices.Contains(s.ceiling, capability) }

// agent names the subject's agent in the configuration.
func (s subject) agent() string {
	if s.isRole {
		return s.name + "-on-" + s.user
	}
	return s.user
}

// borrows reports whether the subject is a role on a user who has another.
func (s subject) borrows() bool { return s.isRole && s.user != s.name }

// hasSurplus reports whether the user holds more than the ceiling.
func (s *seeded) hasSurplus(who subject) bool {
	return len(subtract(s.roles[who.user], who.ceiling)) > 0
}

// asRole is a role as a ceiling, on the credential of a user with that role or another.
func (s *seeded) asRole(role, user string) subject {
	return subject{name: role, user: user, ceiling: s.roles[role], isRole: true}
}

// agentRoles lists the roles that agents are given, as far as the site has them.
func (s *seeded) agentRoles() []string {
	roles := []string{"subscriber", "contributor", "author", "editor", "shop_manager"}
	return slices.DeleteFunc(roles, func(role string) bool { return s.roles[role] == nil })
}

// ownUsers gives each of those roles a user of its own.
func (s *seeded) ownUsers() (all []subject) {
	for _, role := range s.agentRoles() {
		all = append(all, s.asRole(role, role))
	}
	return all
}

// borrowers gives each of those roles the administrator's credential.
func (s *seeded) borrowers() (all []subject) {
	for _, role := range s.agentRoles() {
		all = append(all, s.asRole(role, "administrator"))
	}
	return all
}

// onEachType spells verbs such as edit_others for posts, pages and books.
func onEachType(verbs string) []string {
	var names []string
	for verb := range strings.FieldsSeq(verbs) {
		names = append(names, verb+"_posts", verb+"_pages", verb+"_books")
	}
	return names
}

func ceiling(verbs, others string) []string {
	return slices.Concat([]string{"read"}, onEachType(verbs), strings.Fields(others))
}

var everything = ceiling(
	"edit edit_others edit_published edit_private publish read_private delete delete_others delete_published delete_private",
	`edit_memo read_memo delete_memo edit_memos edit_others_memos publish_memos manage_genres assign_genres
	upload_files unfiltered_html moderate_comments manage_categories edit_theme_options switch_themes export manage_options
	list_users create_users edit_users promote_users delete_users activate_plugins install_plugins delete_plugins`)

var (
	drafter   = ceiling("edit", "edit_memos upload_files")
	publisher = ceiling("edit edit_published publish delete delete_published", "edit_memo publish_memos upload_files assign_genres")
	corrector = ceiling("edit edit_others edit_published edit_private delete delete_others delete_published", "edit_memos edit_memo delete_memo upload_files")
)

// subjects is the spread of ceilings that the table meets.
var subjects = []subject{
	on("administrator", "reader", ceiling("", "")),
	on("administrator", "drafter", drafter),
	on("administrator", "publisher", publisher),
	on("administrator", "reviewer", ceiling("edit edit_others delete delete_others", "edit_others_memos read_memo edit_users")),
	on("administrator", "corrector", corrector),
	on("administrator", "auditor", ceiling("read_private", "read_memo list_users export activate_plugins switch_themes")),
	on("administrator", "moderator", ceiling("", "edit_pages moderate_comments manage_categories manage_genres promote_users install_plugins")),
	on("administrator", "designer", ceiling("edit publish", "edit_theme_options")),
	on("administrator", "operator", ceiling("", "manage_options edit_theme_options create_users delete_users activate_plugins delete_plugins")),
	on("administrator", "everything", everything),
	on("editor", "publisher", publisher),
	on("author", "corrector", corrector),
	on("contributor", "everything", everything),
	on("visitor", "nothing", ceiling("", "")),
}

// pluginSubjects is the spread of ceilings that a folder of plugins meets. all holds the capabilities that they add, too.
func pluginSubjects(all []string) []subject {
	added := subtract(all, everything)
	return []subject{
		on("administrator", "reader", ceiling("", "")),
		on("administrator", "drafter", drafter),
		on("administrator", "corrector", corrector),
		on("administrator", "plugins' manager", slices.Concat(publisher, added)),
		on("administrator", "all but markup", subtract(all, []string{"unfiltered_html"})),
		on("administrator", "everything", all),
		on("editor", "publisher", publisher),
		on("visitor", "nothing", ceiling("", "")),
	}
}

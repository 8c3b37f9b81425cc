package twin

import (
	"slices"
	"strings"
)

// subject is a ceiling on one user's credential.
type subject struct {
	name    string
	agent   string // the user's role, or "visitor"
	ceiling []string
}

func (s subject) String() string { return s.name + " on " + s.agent }

func (s subject) holds(capability string) bool { return slices.Contains(s.ceiling, capability) }

func (s subject) hasSurplus() bool { return s.agent != "visitor" }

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
	{"reader", "administrator", ceiling("", "")},
	{"drafter", "administrator", drafter},
	{"publisher", "administrator", publisher},
	{"reviewer", "administrator", ceiling("edit edit_others delete delete_others", "edit_others_memos read_memo edit_users")},
	{"corrector", "administrator", corrector},
	{"auditor", "administrator", ceiling("read_private", "read_memo list_users export activate_plugins switch_themes")},
	{"moderator", "administrator", ceiling("", "edit_pages moderate_comments manage_categories manage_genres promote_users install_plugins")},
	{"designer", "administrator", ceiling("edit publish", "edit_theme_options")},
	{"operator", "administrator", ceiling("", "manage_options edit_theme_options create_users delete_users activate_plugins delete_plugins")},
	{"everything", "administrator", everything},
	{"publisher", "editor", publisher},
	{"corrector", "author", corrector},
	{"everything", "contributor", everything},
	{"nothing", "visitor", ceiling("", "")},
}

// pluginSubjects is the spread of ceilings that a folder of plugins meets. all holds the capabilities that they add, too.
func pluginSubjects(all []string) []subject {
	added := subtract(all, everything)
	return []subject{
		{"reader", "administrator", ceiling("", "")},
		{"drafter", "administrator", drafter},
		{"corrector", "administrator", corrector},
		{"plugins' manager", "administrator", slices.Concat(publisher, added)},
		{"all but markup", "administrator", subtract(all, []string{"unfiltered_html"})},
		{"everything", "administrator", all},
		{"publisher", "editor", publisher},
		{"nothing", "visitor", ceiling("", "")},
	}
}

package ceilingmap

import (
	"net/http"
	"strconv"
	"strings"

	"wp-agent-gateway/wprest"
)

// Dependents is what a deletion takes with it, or changes, besides its own object.
type Dependents struct {
	// Rule says what WordPress does in any such deletion, and nothing of this site's content.
	Rule string
	// Groups are the parts of that which REST can list.
	Groups []Group
}

// Group is some objects that a deletion affects in the same way.
type Group struct {
	// Label says what they are and what happens to them: "Comments that are deleted for good".
	Label string
	// Lost is false if they stay on the site, or come back with the object.
	Lost bool
	// List is the read whose rows they are.
	List *wprest.Call
	// objects is their type, and field is the one that changes. Both are set only if policies judge the group.
	objects, field string
}

// listedNames is how many of a group's objects are named.
const listedNames = "10"

// DependentsOf returns the dependents of a bound call, which are none unless it deletes.
func (m *Map) DependentsOf(call *wprest.Call, permanent bool) Dependents {
	match := m.Index.Find(call.Method, call.Route)
	if call.Method != http.MethodDelete || match == nil {
		return Dependents{}
	}
	id := match.Captures["id"]
	collection := strings.TrimSuffix(match.Template, "/{id}")
	for _, t := range m.types {
		if t.route == collection && !t.hasOwnController() {
			return m.dependentsOfPost(t, id, permanent)
		}
	}
	for _, t := range m.taxonomies {
		if t.route == collection {
			return m.dependentsOfTerm(t, id)
		}
	}
	switch match.Template {
	case usersPath + "/{id}":
		return m.dependentsOfUser(id, call.Params)
	case usersPath + "/me":
		return m.dependentsOfUser(strconv.FormatInt(m.UserID, 10), call.Params)
	case commentsPath + "/{id}":
		return dependentsOfComment(id, permanent)
	case "/wp/v2/font-families/{id}":
		faces := wprest.Get(call.Route+"/font-faces", "_fields", "id", "per_page", listedNames)
		return Dependents{"A font family's faces and their files are deleted with it.", []Group{{Label: "Font faces that are deleted for good", Lost: true, List: faces}}}
	case "/wp/v2/plugins/{plugin}":
		return Dependents{Rule: "The plugin's uninstaller runs, and may delete its settings and all of its data."}
	}
	if !strings.HasPrefix(call.Route, "/wp/v2/") {
		return Dependents{Rule: "The gateway cannot tell what else the plugin deletes with it."}
	}
	return Dependents{}
}

// dependentsOfUser mirrors wp_delete_user, and WP_REST_Users_Controller::check_reassign.
func (m *Map) dependentsOfUser(id string, params wprest.Params) Dependents {
	newAuthor, _ := params.Text("reassign")
	reassigns := newAuthor != "" && newAuthor != "false" && string(params["reassign"]) != "false"
	d := Dependents{Rule: "The user's posts and pages go to the trash. The user's media, and content of other types, are deleted for good."}
	if reassigns {
		d.Rule = "All of the user's content is given to the user that reassign names."
	}
	for _, t := range m.types {
		if !t.hasAuthor || t.hasOwnController() {
			continue
		}
		switch {
		case reassigns:
			d.add(t.plural()+" that get another author", false, t.list(t.anyStatus(), "author", id)).changes(t.name, "author")
		case t.name == "post" || t.name == "page":
			d.add(t.plural()+" that go to the trash", true, t.list("any", "author", id)).changes(t.name, "status")
			d.add(t.plural()+" in the trash that are deleted for good", true, t.list("trash", "author", id)).changes(t.name, "status")
		case t.name == "attachment":
			d.add(t.plural()+" that are deleted for good", true, t.list(t.anyStatus(), "author", id)).changes(t.name, "status")
		default:
			// REST does not show a type's delete_with_user.
			d.add(t.plural()+" that are deleted for good, unless their plugin keeps them", true, t.list(t.anyStatus(), "author", id)).changes(t.name, "status")
		}
	}
	return d
}

// dependentsOfPost mirrors wp_trash_post, wp_delete_post and wp_delete_attachment.
func (m *Map) dependentsOfPost(t *postType, id string, permanent bool) (d Dependents) {
	comments := listComments("post", id)
	switch {
	case t.isMenu():
		return d
	case !permanent:
		d.Rule = "Its comments are hidden while it is in the trash."
		d.add("Comments that are hidden", false, comments)
	case t.name == "attachment":
		d.Rule = "Its files are deleted. Content that shows them keeps a broken link, and a post loses it as its featured image."
		d.add("Comments that are deleted for good", true, comments)
		return d
	default:
		d.Rule = "Its comments, its revisions and the menu items that link to it are deleted with it. Its children and its media stay."
		d.add("Comments that are deleted for good", true, comments)
		if m.takes(t.route, "parent") {
			d.add(t.plural()+" that move up a level", false, t.list(t.anyStatus(), "parent", id)).changes(t.name, "parent")
		}
		if media := m.postType("attachment"); media != nil {
			d.add("Media items that lose it as their parent", false, media.list(media.anyStatus(), "parent", id))
		}
	}
	if t.name == "page" {
		d.Rule += " A front page or posts page loses that place."
	}
	return d
}

// dependentsOfTerm mirrors wp_delete_term and wp_delete_nav_menu.
func (m *Map) dependentsOfTerm(taxonomy *taxonomy, id string) Dependents {
	d := Dependents{Rule: "What is filed under it loses it, and gets the default term if it has no other. The menu items that link to it are deleted."}
	label, lost := " that lose it", false
	if taxonomy.name == "nav_menu" {
		d.Rule = "A menu's items are deleted with it, and the theme's locations that show it are left empty."
		label, lost = " that are deleted for good", true
	}
	for _, t := range m.types {
		if m.takes(t.route, taxonomy.param) {
			d.add(t.plural()+label, lost, t.list(t.anyStatus(), taxonomy.param, id)).changes(t.name, taxonomy.param)
		}
	}
	if taxonomy.hierarchical {
		children := wprest.Get(taxonomy.route, "parent", id, "_fields", "id,name", "per_page", listedNames)
		d.add("Terms that move up a level", false, children).changes(taxonomy.name, "parent")
	}
	return d
}

// dependentsOfComment mirrors wp_delete_comment and wp_trash_comment.
func dependentsOfComment(id string, permanent bool) (d Dependents) {
	replies := listComments("parent", id)
	if permanent {
		d.add("Replies that move up a level", false, replies)
	} else {
		d.add("Replies that go to the trash with the note", false, replies.With(wprest.Texts("type", "note")))
	}
	return d
}

func (d *Dependents) add(label string, lost bool, list *wprest.Call) *Group {
	d.Groups = append(d.Groups, Group{Label: label, Lost: lost, List: list})
	return &d.Groups[len(d.Groups)-1]
}

func (g *Group) changes(objects, field string) { g.objects, g.field = objects, field }

// takes reports whether a collection can be filtered by the parameter. WordPress would ignore any other, and list everything.
func (m *Map) takes(route, param string) bool {
	match := m.Index.Find(http.MethodGet, route)
	return match != nil && match.Declares(http.MethodGet, param)
}

func listComments(filter, id string) *wprest.Call {
	return wprest.Get(commentsPath, filter, id, "status", "any", "type", "all", "_fields", "id", "per_page", listedNames)
}

// list asks for the raw titles, so that the site renders nothing.
func (t *postType) list(status, filter, id string) *wprest.Call {
	return wprest.Get(t.route, filter, id, "status", status, "context", "edit", "_fields", "id,title.raw", "per_page", listedNames)
}

func (t *postType) anyStatus() string {
	if t.name == "attachment" {
		return "inherit,private,trash"
	}
	return "any,trash"
}

func (t *postType) plural() string {
	switch t.name {
	case "post":
		return "Posts"
	case "page":
		return "Pages"
	case "attachment":
		return "Media items"
	case "nav_menu_item":
		return "Menu items"
	}
	return `Items of the type "` + t.name + `"`
}

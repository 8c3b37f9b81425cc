package ceilingmap

import (
	"slices"
	"strings"

	"wp-agent-gateway/internal/rawjson"
)

// This file follows WP_REST_Users_Controller.

var (
	listUsers = caps{{"list_users"}}
	editUsers = caps{{"edit_users"}}
)

func (r *resolution) listUsers() {
	orderBy, _ := r.params.Text("orderby")
	if !r.params.Empty("roles") || !r.params.Empty("capabilities") || r.editContext() || orderBy == "email" || orderBy == "registered_date" {
		r.need("Listing users by role, capability, e-mail or registration, or with context=edit,", listUsers)
	} else if !listUsers.metBy(r.holds) {
		r.narrowUsers()
	}
	if !r.params.Empty("who") {
		var authors caps
		for _, t := range r.types {
			if t.hasAuthor || t.name == "post" {
				authors = authors.or(all(t.caps.of("edit_posts")))
			}
		}
		r.need("Listing authors", authors)
	}
	r.Rows = r.userRows(func(int64) caps { return anyone })
}

// narrowUsers asks for what get_items gives a user without list_users. The rows
// themselves do not show who has published, so they cannot be filtered.
func (r *resolution) narrowUsers() {
	types := r.params.List("has_published_posts")
	namesTypes := len(types) > 0 && !slices.ContainsFunc(types, func(name string) bool { return r.Map.postType(name) == nil })
	if r.params.Empty("who") && !namesTypes {
		r.set("has_published_posts", rawjson.Quote("true"))
	}
	if r.params.Empty("search") {
		return
	}
	if !slices.Contains(r.match.Args(), "search_columns") && r.UserCapabilities["list_users"] {
		r.need("Searching users, which on this release of WordPress includes their e-mail addresses,", listUsers)
		return
	}
	open := []string{"id", "username", "slug", "name"}
	columns := slices.DeleteFunc(r.params.List("search_columns"), func(column string) bool { return !slices.Contains(open, column) })
	if len(columns) == 0 {
		columns = open
	}
	r.set("search_columns", rawjson.Quote(strings.Join(columns, ",")))
}

func (r *resolution) targetUser() int64 {
	if _, ok := r.match.Captures["id"]; ok {
		return r.id("id")
	}
	return r.UserID
}

func (r *resolution) getUser() {
	r.Rows = r.userRows(func(id int64) caps {
		return r.either(listUsers.or(r.onNetwork(editUsers)), func() caps {
			if r.hasPublished(id) {
				return anyone
			}
			return unknown
		})
	})
	r.Rows.one = r.targetUser()
}

func (s *Session) hasPublished(user int64) bool {
	for _, p := range s.posts.known {
		if p != nil && p.author == user && p.status == "publish" {
			return true
		}
	}
	return s.authors.get(user, "") != nil
}

func (r *resolution) userRows(see func(id int64) caps) *Rows {
	rows := &Rows{
		Fields: []string{"id"},
		need: func(id int64, _ string) Need {
			switch {
			case id == r.UserID && id != 0:
				return r.rowNeed("Reading your own user", anyone)
			case r.editContext():
				return r.rowNeed("Reading another user with context=edit", r.onNetwork(editUsers))
			}
			return r.rowNeed("Reading a user who has published nothing", see(id))
		},
		trim: r.trimOwnCapabilities,
	}
	if r.guestLacks("edit_users") {
		rows.conceal = r.withoutProfile
	}
	return rows
}

// trimOwnCapabilities makes the acting user's capabilities describe the ceiling.
func (r *resolution) trimOwnCapabilities(row rawjson.Object, offered func(string) bool) {
	if rawjson.Int(row.Get("id")) != r.UserID {
		return
	}
	for _, field := range []string{"capabilities", "extra_capabilities"} {
		held := slices.DeleteFunc(rawjson.Members(row.Get(field)), func(m rawjson.Member) bool { return !offered(m.Name) })
		row.Replace(field, held.Value())
	}
}

func (r *resolution) writeUser() {
	r.judgeText(nil, r.storedItself())
	r.Rows = r.userRows(nil).ofWrite()
	r.hideRoles()
	if r.match.Template == usersPath {
		return
	}
	if r.params.Has("roles") {
		r.need("Changing a user's roles", all("promote_users"))
	}
	onlyRoles := len(r.params) == 1 && len(r.params.List("roles")) > 0
	if (r.targetUser() != r.UserID || r.guestLacks("edit_users")) && !onlyRoles {
		r.need("Editing another user", editUsers)
	}
}

func (r *resolution) deleteUser() {
	r.Rows = r.userRows(nil).ofWrite()
	r.hideRoles()
}

// hideRoles follows prepare_item_for_response, for the reply to a write.
func (r *resolution) hideRoles() {
	another := r.match.Template == usersPath || r.targetUser() != r.UserID
	if another && !listUsers.or(editUsers).metBy(r.holds) {
		r.Hide = []string{"roles"}
	}
}

package ceilingmap

import (
	"slices"

	"wp-agent-gateway/wprest"
)

// This file says what it takes for somebody else to do what the user does to its own objects.

// With these capabilities of a post type, a user makes and changes posts of its own.
var (
	editingOwn  = []string{"create_posts", "edit_posts", "edit_published_posts", "publish_posts"}
	deletingOwn = []string{"delete_posts", "delete_published_posts"}
)

// OthersForms returns what another user needs, besides a capability itself, to read this user's own posts, and to do
// with them what the capability lets this user do. It follows the cases edit_post, delete_post and read_post of map_meta_cap.
func (m *Map) OthersForms(capability string) (forms []string) {
	for _, t := range m.types {
		if t.hasOwnController() || t.isMenu() || !t.caps.mapsMetaCaps() {
			continue
		}
		is := func(generic string) bool { return t.caps.of(generic) == capability }
		add := func(others, private string) {
			forms = union(forms, []string{t.caps.of(others)})
			// Making a post private takes the right to publish it.
			if m.UserCapabilities[t.caps.of("publish_posts")] {
				forms = union(forms, []string{t.caps.of(private)})
			}
		}
		edits, deletes := slices.ContainsFunc(editingOwn, is), slices.ContainsFunc(deletingOwn, is)
		if edits {
			add("edit_others_posts", "edit_private_posts")
		}
		if deletes {
			add("delete_others_posts", "delete_private_posts")
		}
		if edits || deletes {
			add("edit_others_posts", "read_private_posts")
		}
	}
	return slices.DeleteFunc(forms, func(form string) bool { return form == "do_not_allow" })
}

// EditsAnything reports whether the user can edit posts of any type.
func (m *Map) EditsAnything() bool {
	return m.anyEditor.metBy(func(capability string) bool { return m.UserCapabilities[capability] })
}

// For returns the rules by which another user would be judged for the same calls. Only whose objects count as
// their own differs: the names of capabilities, and what can be looked up, stay those of this map's user.
func (m *Map) For(userID int64) *Map {
	other := *m
	other.UserID = userID
	return &other
}

// NamingUser returns the call with the user's id in place of "me", so that it means the same to anybody.
func (m *Map) NamingUser(call *wprest.Call) *wprest.Call {
	named := call.With(nil)
	if match := m.Index.Find(call.Method, call.Route); match != nil && match.Template == usersPath+"/me" {
		named.Route = itemRoute(usersPath, m.UserID)
	}
	return named
}

// InAnothersName is what it takes to create an object of that kind for another user, and to edit it as a draft.
func (m *Map) InAnothersName(t Target) Need {
	need := Need{Action: "Creating a " + t.Noun + " in the agent's name", AnyOf: anyone, Rule: "core: " + t.Noun}
	if typ := m.typeOf(t); typ != nil {
		need.AnyOf = all(typ.caps.of("edit_others_posts"))
	} else if t.Kind == Comment {
		need.AnyOf = moderate
	}
	return need
}

// typeOf returns the type of a post or a media item, and otherwise nil.
func (m *Map) typeOf(t Target) *postType {
	switch t.Kind {
	case Post:
		return m.postType(t.Noun)
	case Media:
		return m.postType("attachment")
	}
	return nil
}

package resolver

import (
	"net/http"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file has the rules for the parts of a reply that describe the user's rights,
// or that WordPress makes with them.

// LinkNeed returns what WordPress asks before it shows a link that describes the
// user's rights, as get_available_actions does. Other links need nothing.
func (s *Session) LinkNeed(of *Resolved, relation string) ceilingmap.Need {
	action, ok := strings.CutPrefix(relation, "wp:action-")
	if relation == "wp:active-theme" {
		return ceilingmap.Need{AnyOf: s.anyEditor.or(all("switch_themes"))}
	}
	if !ok || action == "run" {
		return ceilingmap.Need{AnyOf: anyone}
	}
	names := capNames{byRole: map[string]string{"publish_posts": "edit_theme_options"}} // templates
	if of.postType != nil {
		names = of.postType.caps
	}
	needed := unknown
	switch action {
	case "publish":
		needed = all(names.of("publish_posts"))
	case "unfiltered-html", "edit-css":
		needed = all("unfiltered_html")
	case "sticky":
		needed = all(names.of("edit_others_posts"), names.of("publish_posts"))
	case "assign-author":
		needed = all(names.of("edit_others_posts"))
	}
	for _, t := range s.taxonomies {
		if strings.TrimPrefix(action, "create-") == t.param {
			needed = all(t.caps.of(t.creating()))
		} else if strings.TrimPrefix(action, "assign-") == t.param {
			needed = all(t.caps.of("assign_terms"))
		}
	}
	return ceilingmap.Need{AnyOf: needed}
}

// PrivatePostsNeed returns what seeing every private post of a type needs.
func (s *Session) PrivatePostsNeed(typeName string) ceilingmap.Need {
	if t := s.postType(typeName); t != nil {
		return ceilingmap.Need{AnyOf: all(t.caps.of("read_private_posts"))}
	}
	return ceilingmap.Need{}
}

// FeaturedMediaNeed returns what prepare_links asks before it links a post to its featured image.
func (s *Session) FeaturedMediaNeed(id int64) ceilingmap.Need {
	if s.before69 {
		return ceilingmap.Need{AnyOf: anyone}
	}
	p := s.posts.get(id, "attachment")
	if p != nil && s.effectiveStatus(p).public {
		return ceilingmap.Need{AnyOf: anyone}
	}
	return ceilingmap.Need{AnyOf: s.readPostCap(p)}
}

// UnlockNeed returns what check_password_required asks before it lets a post be
// rendered without its password. An id of 0 stands for any published post of the type.
func (s *Session) UnlockNeed(id int64, typeName string) ceilingmap.Need {
	t := s.postType(typeName)
	switch {
	case t == nil:
		return ceilingmap.Need{}
	case id == 0:
		return ceilingmap.Need{AnyOf: s.editPost(&post{typ: t, author: anotherUser, status: "publish"})}
	}
	return ceilingmap.Need{AnyOf: s.editPost(s.posts.get(id, typeName))}
}

// Beside returns the call that decides whether a method is in the Allow header of
// the reply to another. rest_send_allow_header puts the request itself to each
// handler, with the defaults and the context that its own handler has given it.
func Beside(call *wprest.Call, method string) *wprest.Call {
	beside := &wprest.Call{Method: method, Route: call.Route, Params: wprest.Params{}}
	gets := call.Method == http.MethodGet || call.Method == http.MethodHead
	if beside.Reads() && call.Reads() {
		beside = beside.With(call.Params)
	}
	switch listsComments := strings.EqualFold(call.Route, commentsPath); {
	case beside.Reads() && listsComments && !gets:
		// Without the list's default status, it counts as filtering by one.
		beside.Params["status"] = rawjson.Quote("any")
	case beside.Reads() && !call.Reads():
		beside.Params["context"] = rawjson.Quote("edit")
	case !beside.Reads() && listsComments && gets:
		beside.Params["status"] = rawjson.Quote("approve")
	case !beside.Reads() && call.Reads():
		if !call.Params.Empty("author") {
			beside.Params["author"] = rawjson.Quote("anyone") // a list of authors is never the user's id
		}
		if call.Params.Has("sticky") {
			beside.Params["sticky"] = call.Params["sticky"]
		}
	}
	return beside
}

// GalleryNeed returns what gallery_shortcode asks before it lists a post's attachments.
// unlocked says that the post's password may have been lifted.
func (s *Session) GalleryNeed(id int64, unlocked bool) ceilingmap.Need {
	p := s.posts.get(id, "")
	switch {
	case p == nil:
		return ceilingmap.Need{AnyOf: anyone} // no post, or a revision
	case unlocked && p.protected && !s.owns(p):
		return ceilingmap.Need{AnyOf: s.editPost(p)}
	}
	return ceilingmap.Need{AnyOf: s.seeTermsOf(p)}
}

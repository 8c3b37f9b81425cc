package ceilingmap

import (
	"net/http"
	"path"
	"strings"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file has the rules for the parts of a reply that describe the user's rights.

// LinkNeed returns what WordPress asks before it shows a link that describes the
// user's rights, as get_available_actions does. Other links need nothing.
func (s *Session) LinkNeed(of *Resolved, relation string) Need {
	action, ok := strings.CutPrefix(relation, "wp:action-")
	if relation == "wp:active-theme" {
		return Need{AnyOf: s.anyEditor.or(all("switch_themes"))}
	}
	if !ok || action == "run" {
		return Need{AnyOf: anyone}
	}
	names := capNames{byGeneric: map[string]string{"publish_posts": "edit_theme_options"}} // templates
	if of.postType != nil {
		names = of.postType.caps
	}
	needed := unknown
	switch action {
	case "publish":
		needed = all(names.of("publish_posts"))
	case "unfiltered-html", "edit-css":
		needed = s.onNetwork(all("unfiltered_html"))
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
	return Need{AnyOf: needed}
}

// FeaturedMediaNeed returns what prepare_links asks before it links a post to its featured image.
func (s *Session) FeaturedMediaNeed(id int64) Need {
	if s.before69 {
		return Need{AnyOf: anyone}
	}
	p := s.posts.get(id, "attachment")
	if p != nil && s.effectiveStatus(p).public {
		return Need{AnyOf: anyone}
	}
	return Need{AnyOf: s.readPostCap(p)}
}

// CallForAllow returns the call that decides whether a method is in the Allow header of
// the reply to another. rest_send_allow_header puts the request itself to each
// handler, with the defaults and the context that its own handler has given it.
func CallForAllow(call *wprest.Call, method string) *wprest.Call {
	other := &wprest.Call{Method: method, Route: call.Route, Params: wprest.Params{}}
	gets := call.Method == http.MethodGet || call.Method == http.MethodHead
	if other.Reads() && call.Reads() {
		other = other.With(call.Params)
	}
	switch listsComments := strings.EqualFold(call.Route, commentsPath); {
	case other.Reads() && listsComments && !gets:
		// Without the list's default status, it counts as filtering by one.
		other.Params["status"] = rawjson.Quote("any")
	case other.Reads() && !call.Reads():
		other.Params["context"] = rawjson.Quote("edit")
	case !other.Reads() && listsComments && gets:
		other.Params["status"] = rawjson.Quote("approve")
	case !other.Reads() && call.Reads():
		if !call.Params.Empty("author") {
			other.Params["author"] = rawjson.Quote("anyone") // a list of authors is never the user's id
		}
		if call.Params.Has("sticky") {
			other.Params["sticky"] = call.Params["sticky"]
		}
	}
	return other
}

// PostMethods returns every method of a route, if it is that of the posts that the call is about. The reply to a visitor names only GET.
func (s *Session) PostMethods(of *Resolved, route string) []string {
	if t := of.postType; t == nil || route != t.route && path.Dir(route) != t.route {
		return nil
	}
	if found := s.routeOf(route); found != nil {
		return found.Methods()
	}
	return nil
}

package ceilingmap

import (
	"net/http"
	"strings"

	"wp-agent-gateway/wprest"
)

// Kind is a kind of stored object that the gateway can preview and undo. It is "" for any other.
type Kind string

// A Post is of any type that WP_REST_Posts_Controller serves, but media and menu items.
const (
	Post         Kind = "post"
	Media        Kind = "media"
	Comment      Kind = "comment"
	Term         Kind = "term"
	SiteSettings Kind = "settings"
)

// Target is the stored object that a write concerns.
type Target struct {
	Kind Kind `json:"kind"`
	// Noun names the object's type, such as "page" or "category".
	Noun string `json:"noun"`
	// Route is the object's own, or its collection's if the call creates it.
	Route   string `json:"route"`
	Creates bool   `json:"creates"`
}

// Target returns the object of a write.
func (m *Map) Target(call *wprest.Call) Target {
	match := m.Index.Find(call.Method, call.Route)
	if match == nil {
		return Target{Route: call.Route}
	}
	if match.Template == "/wp/v2/settings" {
		return Target{Kind: SiteSettings, Noun: "settings", Route: match.Template}
	}
	collection, rest, hasID := strings.Cut(match.Template, "/{id}")
	target := m.collectionTarget(collection)
	if target.Kind == "" || rest != "" && rest != "/autosaves" || !hasID && call.Method != http.MethodPost {
		return Target{Route: call.Route}
	}
	target.Route, target.Creates = collection, !hasID
	if hasID {
		target.Route += "/" + strings.TrimLeft(match.Captures["id"], "0")
	}
	return target
}

func (m *Map) collectionTarget(route string) Target {
	if route == commentsPath {
		return Target{Kind: Comment, Noun: "comment"}
	}
	for _, t := range m.types {
		switch {
		case t.route != route || t.hasOwnController() || t.name == "nav_menu_item":
		case t.name == "attachment":
			return Target{Kind: Media, Noun: "media item"}
		default:
			return Target{Kind: Post, Noun: t.name}
		}
	}
	for _, t := range m.taxonomies {
		if t.route == route {
			return Target{Kind: Term, Noun: strings.TrimPrefix(t.name, "post_")}
		}
	}
	return Target{}
}

// Newest is the call that lists the latest objects of a collection, in any status that the user may see.
func (s *Session) Newest(collection Target) *wprest.Call {
	// A batch creates up to 25 objects, and other people may add some meanwhile.
	params := []string{"orderby", "id", "order", "desc", "per_page", "40"}
	switch collection.Kind {
	case Term:
		params = append(params, "_fields", "id,name")
	case Comment:
		params = append(params, "_fields", "id,author,status,post,content")
		if s.UserCapabilities["edit_posts"] {
			params = append(params, "status", "any", "type", "all")
		}
	default:
		params = append(params, "_fields", "id,author,status,post,title.raw,source_url", "context", "edit")
		for _, t := range s.types {
			if t.route == collection.Route {
				params = append(params, "status", s.everyStatus(t))
			}
		}
	}
	return wprest.Get(collection.Route, params...)
}

package ceilingmap

import "wp-agent-gateway/wprest"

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
	return get(collection.Route, params...)
}

package ceilingmap

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/wprest/routing"
)

// Likeness is all that the rules go by in a call without parameters. Where two routes have
// the same, such calls to them are foreseen to need the same, so they need not each be resolved.
type Likeness struct {
	route string // "" for the route of a post that no rule tells from others like it
	post  post
}

// Lasts reports whether that holds in every session of one [Map], and not only in this one.
// Such a likeness names no object, so a site has few.
func (l Likeness) Lasts() bool { return l.post.typ != nil && l.route == "" && l.post.parent == 0 }

// Likeness goes by the facts that the session has learnt.
func (s *Session) Likeness(route string) Likeness {
	id, _ := strconv.ParseInt(path.Base(route), 10, 64)
	known := s.posts.known[id]
	if known == nil {
		return Likeness{route: route}
	}
	p := *known
	mayBeFrontPage := p.typ.name == "page" && (s.before68 || slices.Contains(s.frontPages[:], id))
	if mayBeFrontPage || s.isPrivacyPage(known) || !s.hasOnlyPostRules(route, p.typ) {
		return Likeness{route, p}
	}
	if p.id, p.slug, p.date, p.dateGMT = 0, "", "", ""; p.author != 0 && !s.owns(&p) {
		p.author = anotherUser
	}
	return Likeness{post: p}
}

// hasOnlyPostRules reports whether the route is that of one of the type's posts, and neither
// a plugin's route nor a route rule comes near it.
func (m *Map) hasOnlyPostRules(route string, t *postType) bool {
	for prefix := range routing.Prefixes(route) {
		if len(m.rules.routes[prefix]) > 0 {
			return false
		}
	}
	found := m.Index.Route(route)
	return found != nil && strings.TrimPrefix(found.Template, t.route) == "/{id}"
}

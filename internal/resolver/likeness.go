package resolver

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/routing"
)

// likeness is all that the rules go by in a call without parameters.
type likeness struct {
	route string // "" for the route of a post that no rule tells from others like it
	post  post
}

// Likeness returns a map key. Where two routes have the same, calls to them without
// parameters are foreseen to need the same, so a list's rows need not each be resolved.
func (s *Session) Likeness(route string) any {
	id, _ := strconv.ParseInt(path.Base(route), 10, 64)
	known := s.posts.known[id]
	if known == nil {
		return likeness{route: route}
	}
	p := *known
	mayBeFrontPage := p.typ.name == "page" && (s.before68 || slices.Contains(s.frontPages[:], id))
	if mayBeFrontPage || s.isPrivacyPage(known) || !s.hasOnlyPostRules(route, p.typ) {
		return likeness{route, p}
	}
	p.id, p.slug, p.date, p.dateGMT = 0, "", "", ""
	return likeness{post: p}
}

// hasOnlyPostRules reports whether the route is that of one of the type's posts, and neither
// a plugin's route nor a route rule comes near it.
func (m *Map) hasOnlyPostRules(route string, t *postType) bool {
	for prefix := range routing.Prefixes(route) {
		if len(m.rules.routes[prefix]) > 0 {
			return false
		}
	}
	match := m.Index.Find(http.MethodOptions, route)
	return match != nil && strings.TrimPrefix(match.Template, t.route) == "/{id}"
}

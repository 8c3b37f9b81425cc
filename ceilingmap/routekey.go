package ceilingmap

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/wprest/routing"
)

// RouteKey holds all that the rules go by in a call without parameters. Such calls to
// two routes with equal keys need the same, so only one of them has to be resolved.
type RouteKey struct {
	route string // "" for the route of a post that no rule tells from others like it
	post  post
}

// IsStable reports whether the key means the same in every session of one [Map].
// A stable key names no object, so a site has few of them.
func (k RouteKey) IsStable() bool { return k.post.typ != nil && k.route == "" && k.post.parent == 0 }

// RouteKey returns a route's key, as far as the session's facts tell.
func (s *Session) RouteKey(route string) RouteKey {
	id, _ := strconv.ParseInt(path.Base(route), 10, 64)
	known := s.posts.known[id]
	if known == nil {
		return RouteKey{route: route}
	}
	p := *known
	mayBeFrontPage := p.typ.name == "page" && (s.before68 || slices.Contains(s.frontPages[:], id))
	if mayBeFrontPage || s.isPrivacyPage(known) || !s.hasOnlyPostRules(route, p.typ) {
		return RouteKey{route, p}
	}
	p.id, p.slug, p.date, p.dateGMT = 0, "", "", ""
	if p.author != 0 && !s.owns(&p) {
		p.author = anotherUser
	}
	return RouteKey{post: p}
}

// hasOnlyPostRules reports whether the route is that of one of the type's posts, and neither
// a plugin's route nor a route rule comes near it.
func (s *Session) hasOnlyPostRules(route string, t *postType) bool {
	for prefix := range routing.Prefixes(route) {
		if len(s.rules.routes[prefix]) > 0 {
			return false
		}
	}
	found := s.routeOf(route)
	return found != nil && strings.TrimPrefix(found.Template, t.route) == "/{id}"
}

// routeOf is [routing.Index.Route]. A reply asks for one route several times in a row.
func (s *Session) routeOf(route string) *routing.Route {
	if route != s.lastRoute {
		s.lastRoute, s.lastFound = route, s.Index.Route(route)
	}
	return s.lastFound
}

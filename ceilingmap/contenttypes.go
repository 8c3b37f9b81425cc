package ceilingmap

import (
	"maps"
	"net/http"
	"slices"
)

// PostType is a post type whose posts have numeric ids and core's routes.
type PostType struct {
	Name, Route string
	Taxonomies  []string
	// Create is the capability that makes a post, and ListUnpublished the one that lists by status.
	Create, ListUnpublished string
	// Edit and Delete hold the capabilities of which each suffices for some post.
	Edit, Delete []string
}

// Taxonomy is a taxonomy that is shown in REST.
type Taxonomy struct {
	Name, Route string
	// Param is the parameter under which a post carries its terms.
	Param string
	// Create is the capability that makes a term.
	Create string
}

// PostTypes returns the post types that the site has a route for, in the site's order.
func (m *Map) PostTypes() []PostType {
	var types []PostType
	for _, t := range m.types {
		if !t.hasOwnController() && m.Index.Find(http.MethodGet, t.route) != nil {
			types = append(types, PostType{
				Name: t.name, Route: t.route, Taxonomies: append([]string(nil), t.taxonomies...),
				Create: t.caps.of("create_posts"), ListUnpublished: t.caps.of("edit_posts"),
				Edit: t.changingSome("edit"), Delete: t.changingSome("delete"),
			})
		}
	}
	return types
}

// changingSome lists the cases of changePost that ask for a single capability.
func (t *postType) changingSome(verb string) []string {
	if !t.caps.mapsMetaCaps() {
		return []string{t.caps.of(verb + "_post")}
	}
	return []string{t.caps.of(verb + "_posts"), t.caps.of(verb + "_published_posts"), t.caps.of(verb + "_others_posts")}
}

// Statuses returns the names of the post statuses that the site shows its user.
func (m *Map) Statuses() []string { return slices.Sorted(maps.Keys(m.statuses)) }

// Taxonomies returns the taxonomies that the site has a route for, in the site's order.
func (m *Map) Taxonomies() []Taxonomy {
	var taxonomies []Taxonomy
	for _, t := range m.taxonomies {
		if m.Index.Find(http.MethodGet, t.route) != nil {
			taxonomies = append(taxonomies, Taxonomy{Name: t.name, Route: t.route, Param: t.param, Create: t.caps.of(t.creating())})
		}
	}
	return taxonomies
}

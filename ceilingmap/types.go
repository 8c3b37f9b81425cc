package ceilingmap

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// postType is a WP_Post_Type that is shown in REST.
type postType struct {
	name         string
	route        string
	caps         capNames
	viewable     bool
	hasAuthor    bool
	hierarchical bool
	// supports is nil for a type that the user cannot edit.
	supports   rawjson.Object
	taxonomies []string
}

type taxonomy struct {
	name         string
	route        string
	param        string // the rest_base, under which a post carries its terms
	hierarchical bool
	caps         capNames
}

type status struct{ public, private bool }

// capNames is a type's or a taxonomy's cap object: its own name for each generic capability.
type capNames struct {
	owner     string
	byGeneric map[string]string
}

// of returns the primitive capability for a generic one, such as edit_posts.
func (c capNames) of(generic string) string {
	if c.byGeneric != nil {
		return primitive(cmp.Or(c.byGeneric[generic], "do_not_allow"))
	}
	// The site shows the names only to a user who can edit the type. Core's are known.
	switch {
	case generic == "read":
		return generic
	case generic == "create_posts" && c.owner == "attachment":
		return "upload_files"
	case generic == "create_posts":
		return c.of("edit_posts")
	case c.owner == "post" || c.owner == "attachment":
		return generic
	case c.owner == "page":
		return strings.Replace(generic, "_posts", "_pages", 1)
	case c.owner == "category" || c.owner == "post_tag":
		if generic == "assign_terms" {
			return "edit_posts"
		}
		return "manage_categories"
	}
	return generic + " for " + c.owner // a name that nobody holds
}

func (c capNames) names() []string { return slices.Collect(maps.Values(c.byGeneric)) }

// mapsMetaCaps tells the type's map_meta_cap flag, which REST leaves out, by
// the names that get_post_type_capabilities adds only when it is set.
func (c capNames) mapsMetaCaps() bool {
	return c.byGeneric == nil || c.byGeneric["edit_published_posts"] != "" && c.byGeneric["delete_private_posts"] != "" && c.byGeneric["read"] != ""
}

// primitive follows the fixed renamings in map_meta_cap.
func primitive(capability string) string {
	switch capability {
	case "manage_post_tags", "edit_categories", "edit_post_tags", "delete_categories", "delete_post_tags":
		return "manage_categories"
	case "assign_categories", "assign_post_tags":
		return "edit_posts"
	case "customize":
		return "edit_theme_options"
	case "edit_blocks", "edit_others_blocks", "publish_blocks", "read_private_blocks", "delete_blocks", "delete_private_blocks",
		"delete_published_blocks", "delete_others_blocks", "edit_private_blocks", "edit_published_blocks":
		return strings.Replace(capability, "_blocks", "_posts", 1)
	}
	return capability
}

// mergeBySlug merges replies that are keyed by slug, in the site's order. A later reply wins.
func mergeBySlug(replies []jsontext.Value) rawjson.Object {
	var merged rawjson.Object
	for _, reply := range replies {
		for _, member := range rawjson.Members(reply) {
			if merged.Get(member.Name) == nil {
				merged = append(merged, member)
			}
			merged.Replace(member.Name, member.Value)
		}
	}
	return merged
}

func (m *Map) learnTypes(d Description) {
	m.anyEditor = all("edit_posts")
	for _, member := range mergeBySlug(d.Types) {
		fields := rawjson.Members(member.Value)
		t := &postType{
			name: member.Name, route: restRoute(fields), caps: readCapNames(member.Name, fields),
			viewable:     rawjson.True(fields.Get("viewable")) || member.Name == "post" || member.Name == "page",
			hasAuthor:    rawjson.At(fields.Get("supports"), "author") != nil,
			hierarchical: rawjson.True(fields.Get("hierarchical")), supports: rawjson.Members(fields.Get("supports").Clone()),
			taxonomies: rawjson.Strings(fields.Get("taxonomies")),
		}
		m.types = append(m.types, t)
		if t.caps.byGeneric != nil {
			m.anyEditor = m.anyEditor.or(all(t.caps.of("edit_posts")))
		}
	}
	for _, member := range mergeBySlug(d.Taxonomies) {
		fields := rawjson.Members(member.Value)
		m.taxonomies = append(m.taxonomies, &taxonomy{
			name: member.Name, route: restRoute(fields), param: rawjson.String(fields.Get("rest_base")),
			hierarchical: rawjson.True(fields.Get("hierarchical")), caps: readCapNames(member.Name, fields),
		})
	}
	m.statuses = map[string]status{"publish": {public: true}, "private": {private: true}, "future": {}, "draft": {}, "pending": {}}
	for _, member := range mergeBySlug(d.Statuses) {
		fields := rawjson.Members(member.Value)
		m.statuses[member.Name] = status{
			public:  rawjson.True(fields.Get("public")) || member.Name == "publish",
			private: rawjson.True(fields.Get("private")) || member.Name == "private",
		}
	}
}

func restRoute(fields rawjson.Object) string {
	return "/" + cmp.Or(rawjson.String(fields.Get("rest_namespace")), "wp/v2") + "/" + strings.Trim(rawjson.String(fields.Get("rest_base")), "/")
}

func readCapNames(owner string, fields rawjson.Object) capNames {
	names := capNames{owner: owner}
	for _, member := range rawjson.Members(fields.Get("capabilities")) {
		if names.byGeneric == nil {
			names.byGeneric = map[string]string{}
		}
		names.byGeneric[member.Name] = rawjson.String(member.Value)
	}
	return names
}

func (m *Map) postType(name string) *postType {
	for _, t := range m.types {
		if t.name == name {
			return t
		}
	}
	return nil
}

func (m *Map) taxonomy(name string) *taxonomy {
	for _, t := range m.taxonomies {
		if t.name == name {
			return t
		}
	}
	return nil
}

// hasOwnController reports whether the type's routes are not WP_REST_Posts_Controller's.
// The core pack has their rules.
func (t *postType) hasOwnController() bool {
	switch t.name {
	case "wp_template", "wp_template_part", "wp_global_styles", "wp_font_family", "wp_font_face":
		return true
	}
	return false
}

func (t *postType) isMenu() bool { return t.name == "nav_menu_item" || t.name == "wp_navigation" }

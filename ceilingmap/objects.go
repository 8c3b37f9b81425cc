package ceilingmap

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// This file tells core's fields and parameters from those of plugins.

// objectKind is what core knows of the objects on some routes.
type objectKind struct {
	fields, params []string
	// unsupported are fields that core gives other post types or taxonomies, and not this one.
	unsupported []string
	// collection is the route that lists the objects by id, or "".
	collection string
	keyed      bool
	// postType is that of the objects, or of the post whose revisions or autosaves they are.
	postType  *postType
	isHistory bool
}

// objectRow is a row of objects.yaml, which explains the keys.
type objectRow struct {
	Routes []string `yaml:"routes"`
	Like   string   `yaml:"like"`
	Fields string   `yaml:"fields"`
	Params string   `yaml:"params"`
	Listed bool     `yaml:"listed"`
	Keyed  bool     `yaml:"keyed"`
}

//go:embed objects.yaml
var objectTable []byte

var objectRows = sync.OnceValue(func() map[string]objectRow {
	var rows []objectRow
	if err := yaml.Load(objectTable, &rows, yaml.WithKnownFields()); err != nil {
		panic("objects.yaml: " + err.Error())
	}
	byRoute := map[string]objectRow{}
	for _, row := range rows {
		row.Fields = byRoute[row.Like].Fields + " " + row.Fields
		for _, route := range row.Routes {
			byRoute[route] = row
		}
	}
	return byRoute
})

var (
	// serverFields are those that WP_REST_Server adds to any object.
	serverFields = []string{"_links", "_embedded"}
	// serverParams are the parameters that mean the same on every core route.
	serverParams = []string{"_fields", "_embed", "_locale", "_links", "_embedded", "context", "force"}
	// coreMeta are the meta keys that core shows in REST.
	coreMeta = []string{"footnotes", "wp_pattern_sync_status", "_wp_ignored_hooked_blocks", "_wp_note_status", "persisted_preferences"}
)

// IsReadOnly reports whether core shows a field of that name on posts, files, terms or comments, and ignores it when it is sent back.
func IsReadOnly(field string) bool { return slices.Contains(readOnlyFields(), field) }

var readOnlyFields = sync.OnceValue(func() []string {
	names := slices.Clone(serverFields)
	for _, row := range objectRows() {
		for field := range strings.FieldsSeq(row.Fields) {
			if name, marked := strings.CutSuffix(field, "*"); marked {
				names = union(names, []string{name})
			}
		}
	}
	return names
})

var capture = regexp.MustCompile(`/\{\w+\}`)

// kindAt returns the kind of the objects at a core route, or nil if they take no fields from plugins.
func (m *Map) kindAt(template string) *objectKind {
	route := capture.ReplaceAllString(template, "")
	isUnder := func(collection string) bool {
		return template == collection || strings.HasPrefix(template, collection+"/{")
	}
	row, found := objectRows()[route]
	kind := &objectKind{collection: strings.TrimSuffix(route, "/me")}
	if at := slices.IndexFunc(m.types, func(t *postType) bool { return !t.hasOwnController() && isUnder(t.route) }); at >= 0 {
		kind.postType, kind.collection = m.types[at], m.types[at].route
		suffix := strings.TrimPrefix(route, kind.collection)
		kind.isHistory = suffix == "/revisions" || suffix == "/autosaves"
		if !found {
			row, found = objectRows()["POSTS"+suffix]
		}
	} else if !found && slices.ContainsFunc(m.taxonomies, func(t *taxonomy) bool { return isUnder(t.route) }) {
		row, found = objectRows()["TERMS"]
	}
	if !found {
		return nil
	}
	kind.fields = slices.Concat(strings.Fields(strings.ReplaceAll(row.Fields, "*", "")), serverFields)
	kind.params = strings.Fields(row.Params)
	kind.keyed = row.Keyed
	if kind.isHistory {
		post := m.kindAt(kind.postType.route)
		kind.params, kind.unsupported = post.fields, post.unsupported
	} else if kind.postType != nil {
		kind.unsupported = kind.postType.unsupportedFields()
		kind.fields = slices.DeleteFunc(kind.fields, func(name string) bool { return slices.Contains(kind.unsupported, name) })
		for _, name := range kind.postType.taxonomies {
			if t := m.taxonomy(name); t != nil {
				kind.fields = append(kind.fields, t.param)
			}
		}
	}
	if !row.Listed {
		kind.collection = ""
	}
	return kind
}

// unsupportedFields follows WP_REST_Posts_Controller::get_item_schema, where core's own types have fixed features.
func (t *postType) unsupportedFields() (names []string) {
	if t.name == "nav_menu_item" {
		return nil
	}
	has := func(feature string, fixed ...string) bool {
		if slices.Contains([]string{"post", "page", "attachment"}, t.name) {
			return slices.Contains(fixed, t.name)
		}
		return t.supports == nil || t.supports.Get(feature) != nil
	}
	for name, isSupported := range map[string]bool{
		"sticky": t.name == "post", "parent": t.hierarchical, "wp_pattern_sync_status": t.name == "wp_block",
		"format": has("post-formats", "post"), "menu_order": has("page-attributes", "page"), "excerpt": has("excerpt", "post", "page"),
		"featured_media": has("thumbnail", "post", "page", "attachment"),
		"comment_status": has("comments", "post", "page", "attachment"), "ping_status": has("comments", "post", "page", "attachment"),
	} {
		if !isSupported {
			names = append(names, name)
		}
	}
	return names
}

func (k *objectKind) isPost() bool { return k.postType != nil && !k.isHistory }

// knowsParam reports whether core, or the plugin of the route, gives a parameter of the call its meaning. On a
// core route without a kind, the index lists only the arguments that core has written down.
func (r *resolution) knowsParam(name string) bool {
	if r.own != nil {
		return r.own.has(name)
	}
	if r.kind == nil {
		return slices.Contains(serverParams, name) || slices.Contains(r.match.Args(), name)
	}
	return slices.Contains(serverParams, name) || slices.Contains(r.kind.fields, name) || slices.Contains(r.kind.params, name)
}

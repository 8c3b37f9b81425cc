package tools

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/ceilingmap"
)

const attachment = "attachment"

// postTypeNamed finds a type by its name or its rest_base. A route never comes from an argument, only from the site.
func postTypeNamed(site *ceilingmap.Map, name string) (ceilingmap.PostType, error) {
	return find("type", cmp.Or(name, "post"), site.PostTypes(), func(t ceilingmap.PostType) (string, string) { return t.Name, t.Route })
}

func taxonomyNamed(among []ceilingmap.Taxonomy, name string) (ceilingmap.Taxonomy, error) {
	return find("taxonomy", name, among, func(t ceilingmap.Taxonomy) (string, string) { return t.Name, t.Route })
}

func find[T any](kind, wanted string, among []T, describe func(T) (name, route string)) (found T, err error) {
	var names, bases []string
	for _, candidate := range among {
		name, route := describe(candidate)
		names, bases = append(names, name), append(bases, path.Base(route))
	}
	for _, spellings := range [][]string{names, bases} {
		if at := slices.Index(spellings, wanted); at >= 0 {
			return among[at], nil
		}
	}
	return found, unknownName(kind, wanted, names)
}

// editorialTypes leaves out media, and the types in which WordPress keeps menus and design.
func editorialTypes(site *ceilingmap.Map) []ceilingmap.PostType {
	return slices.DeleteFunc(site.PostTypes(), func(t ceilingmap.PostType) bool {
		return t.Name == attachment || t.Name == "nav_menu_item" || t.Name == "wp_block" || t.Name == "wp_navigation"
	})
}

func hasPostTypes(site *ceilingmap.Map) [][]string {
	if len(site.PostTypes()) == 0 {
		return nil
	}
	return everyone(site)
}

// forSomeType is the Needs of a tool that any one of these capabilities, of any type, makes useful.
func forSomeType(of func(ceilingmap.PostType) []string) func(*ceilingmap.Map) [][]string {
	return func(site *ceilingmap.Map) [][]string {
		var capabilities []string
		for _, t := range site.PostTypes() {
			capabilities = append(capabilities, of(t)...)
		}
		return anyOf(capabilities)
	}
}

// Target holds the arguments that name one post.
type Target struct {
	ID   int64  `json:"id" min:"1" jsonschema:"The id of the post, as post-list gives it."`
	Type string `json:"type,omitzero" jsonschema:"Its post type: post (the default), page or a custom type. Required for anything but a post."`
}

// explain adds to WordPress's "Invalid post ID" what it leaves out: a route finds only posts of its own type.
func (t Target) explain(site *ceilingmap.Map, typ ceilingmap.PostType, err error) error {
	// The site may say so, or the gateway after its look-up. Both errors quote the code.
	const code = "rest_post_invalid_id"
	if t.Type != "" || !strings.Contains(err.Error(), code) {
		return err
	}
	var others []string
	for _, other := range site.PostTypes() {
		if other.Name != typ.Name {
			others = append(others, other.Name)
		}
	}
	message := fmt.Sprintf(`No post has the id %d. If that is the id of a page or of another type, set "type" to one of: %s.`, t.ID, strings.Join(others, ", "))
	body := map[string]any{"code": code, "message": message, "data": map[string]int{"status": http.StatusNotFound}}
	return &SiteError{Reply: &Reply{Status: http.StatusNotFound, Body: must(json.Marshal(body))}}
}

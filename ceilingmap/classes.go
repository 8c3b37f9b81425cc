package ceilingmap

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// coreClass matches what get_post_class gives a post before its filter runs, apart from the type's name and the terms.
var coreClass = regexp.MustCompile(`^(post-\d+|(type|status|format|tag)-.+|post-password-(required|protected)|has-post-thumbnail|sticky|hentry)$`)

// screenClasses keeps, of a post's class_list, core's classes and those that a visitor is shown.
// Plugins add others by what the user may do, as WooCommerce does "purchasable" to a private product.
func (r *resolution) screenClasses(row rawjson.Object) {
	classes := row.Get("class_list")
	if classes == nil || !r.kind.isPost() {
		return
	}
	var kept []jsontext.Value
	for _, class := range classValues(classes) {
		isSame := func(other jsontext.Value) bool { return rawjson.String(other) == rawjson.String(class) }
		if r.isCoreClass(rawjson.String(class)) || slices.ContainsFunc(classValues(r.asVisitor(rawjson.Int(row.Get("id"))).Get("class_list")), isSame) {
			kept = append(kept, class)
		}
	}
	row.Replace("class_list", rawjson.Array(kept))
}

// classValues reads a list of classes, which PHP writes as an object once a filter has left a gap in it.
func classValues(classes jsontext.Value) []jsontext.Value {
	return valuesAt(classes, []string{"*"})
}

func (r *resolution) isCoreClass(class string) bool {
	t := r.kind.postType
	return class == t.name || coreClass.MatchString(class) ||
		slices.ContainsFunc(t.taxonomies, func(taxonomy string) bool { return strings.HasPrefix(class, taxonomy+"-") })
}

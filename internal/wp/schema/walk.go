package schema

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// Work is counted in bytes read, and a fixed amount for each step.
const (
	maxWork  = 8 << 20
	stepWork = 64
)

// walk is one check of one input. Once its budget is spent, all that remains is in doubt.
type walk struct {
	budget    int
	uncoerced bool
}

func (w *walk) spend(work int) bool {
	w.budget -= work
	return w.budget >= 0
}

// check is rest_validate_value_from_schema. A branch with no type of its own takes the inherited one.
func (w *walk) check(n *node, v jsontext.Value, inherited []string) verdict {
	if n.broken || !w.spend(stepWork+len(v)) || isMinusZero(v) {
		return unsure()
	}
	types := n.typesOr(inherited)
	var result verdict
	for _, choice := range []struct {
		branches []*node
		onlyOne  bool
	}{{n.anyOf, false}, {n.oneOf, true}} {
		if choice.branches == nil {
			continue
		}
		match, chosen := w.choose(choice.branches, choice.onlyOne, v, types)
		result = result.and(chosen)
		if result.refused() || types == nil && match == nil { // the rest depends on the matching branch's type
			return result
		}
		if types == nil {
			types = match.types
		}
	}

	typ, ok := bestType(types, v)
	if !ok {
		return verdict{problem: "It must be of type " + strings.Join(types, " or ") + ".", wrongType: true}
	}
	switch typ {
	case "object":
		result = result.and(w.object(n, v))
	case "array":
		result = result.and(w.array(n, v))
	case "integer", "number":
		result = result.and(checkNumber(n, v))
	case "boolean":
		if w.uncoerced && v.Kind() == '"' && strings.EqualFold(rawjson.String(v), "false") {
			return refuse("It must be true or false, without quotes: PHP would take this text for true.")
		}
	case "string":
		result = result.and(w.text(n, rawjson.String(v)))
	}
	return result.and(checkEnum(n, v, typ)).and(checkFormat(n, v, typ))
}

func (n *node) typesOr(inherited []string) []string {
	if n.types == nil {
		return inherited
	}
	return n.types
}

// bestType is rest_get_best_type_for_value. With no types, any value passes, as type "".
func bestType(types []string, v jsontext.Value) (string, bool) {
	if isEmptyString(v) && slices.Contains(types, "string") {
		return "string", true
	}
	for _, typ := range types {
		if is(typ)(v) {
			return typ, true
		}
	}
	return "", types == nil
}

// choose is rest_find_any_matching_schema and rest_find_one_matching_schema.
// It returns the branch that WordPress chooses, if that is known.
func (w *walk) choose(branches []*node, onlyOne bool, v jsontext.Value, types []string) (*node, verdict) {
	var (
		match      *node
		doubt      bool
		nearMisses []verdict
	)
	for _, branch := range branches {
		if !w.spend(stepWork) {
			return nil, unsure()
		}
		switch result := w.check(branch, v, types); {
		case result.unsure:
			doubt = true
		case result.refused():
			if !result.wrongType || result.path != "" {
				nearMisses = append(nearMisses, result)
			}
		case match != nil:
			return nil, refuse("It matches more than one of the forms in oneOf, and must match exactly one.")
		case onlyOne:
			match = branch
		case doubt:
			return nil, unsure()
		default:
			return branch, verdict{}
		}
	}
	switch {
	case doubt:
		return nil, unsure()
	case match != nil:
		return match, verdict{}
	case len(nearMisses) == 1:
		return nil, nearMisses[0]
	}
	return nil, refuse("It matches none of the forms that the schema allows.")
}

// object is rest_validate_object_value_from_schema.
func (w *walk) object(n *node, v jsontext.Value) verdict {
	var result verdict
	present := map[string]bool{}
	for name, value := range entries(v) {
		if !w.spend(stepWork) {
			return result.and(unsure())
		}
		present[name] = true
		// A mistyped name is reported as such, before the required one that it leaves missing.
		result = result.and(w.property(n, name, value).inProperty(name))
		if result.refused() {
			return result
		}
	}
	for _, name := range n.required {
		if !present[name] {
			return refuse("It is required.").inProperty(name)
		}
	}
	return result.and(checkCount(n.propertyCount, len(present), "properties"))
}

func (w *walk) property(n *node, name string, value jsontext.Value) verdict {
	switch property, sure := w.propertySchema(n, name); {
	case !sure:
		return unsure()
	case property != nil:
		return w.check(property, value, nil)
	case n.closed && n.namesText != "":
		return refuse("There is no such property. The schema names: %s.", n.namesText)
	case n.closed:
		return refuse("There is no such property.")
	}
	return verdict{}
}

// propertySchema returns the schema that WordPress applies to a property, or nil.
func (w *walk) propertySchema(n *node, name string) (_ *node, sure bool) {
	if property := n.properties[name]; property != nil {
		return property, true
	}
	for _, candidate := range n.patternProperties {
		matched, sure := w.match(candidate.pattern, name)
		if !sure {
			return nil, false
		}
		if matched {
			return candidate.schema, true
		}
	}
	return n.additional, true
}

// array is rest_validate_array_value_from_schema.
func (w *walk) array(n *node, v jsontext.Value) verdict {
	if isFloat(v) { // its one item is the float as the site's PHP is set to print it
		return unsure()
	}
	var result verdict
	count, seen := 0, map[string]bool{}
	for item := range items(v) {
		if !w.spend(stepWork) {
			return unsure()
		}
		if n.items != nil {
			result = result.and(w.check(n.items, item, nil).inItem(count))
		}
		if n.uniqueItems {
			result = result.and(checkUnique(seen, item).inItem(count))
		}
		if result.refused() {
			return result
		}
		count++
	}
	return result.and(checkCount(n.itemCount, count, "items"))
}

func checkUnique(seen map[string]bool, item jsontext.Value) verdict {
	key := string(item)
	if item.Kind() == '"' {
		key = `"` + rawjson.String(item)
	}
	if seen[key] {
		return refuse("It repeats an earlier item, and items must be unique.")
	}
	seen[key] = true
	return verdict{unsure: isPHPArray(item) || isFloat(item)} // these have other spellings
}

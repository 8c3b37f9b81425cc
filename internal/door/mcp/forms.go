package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// Models' APIs refuse a choice of forms at the top of a tool's input, which is how WooCommerce
// describes a product. So the forms become one object that takes any of them, and words that tell them apart.

// flattenForms replaces an object's anyOf with the properties of all its branches.
func (s schema) flattenForms() {
	forms, _ := s["anyOf"].([]schema)
	delete(s, "anyOf")
	if len(forms) == 0 {
		return
	}
	variants := map[string][]schema{}
	var alwaysRequired, sentences []string
	for i, form := range forms {
		form.flattenForms()
		if i == 0 {
			alwaysRequired = slices.Clone(form.required())
		}
		for name, property := range form.properties() {
			variants[name] = append(variants[name], property)
		}
		alwaysRequired = slices.DeleteFunc(alwaysRequired, func(name string) bool { return !slices.Contains(form.required(), name) })
		sentences = append(sentences, fmt.Sprintf("(%d) %s.", i+1, form.inWords()))
	}
	properties := s.properties()
	for name, schemas := range variants {
		if properties[name] == nil {
			properties[name] = union(schemas)
		}
	}
	s["properties"] = properties
	if required := slices.Concat(s.required(), alwaysRequired); len(required) > 0 {
		s["required"] = slices.Compact(slices.Sorted(slices.Values(required)))
	}
	s.describe("Give the arguments of one of these forms. " + strings.Join(sentences, " "))
}

func (s schema) required() []string {
	names, _ := s["required"].([]string)
	return names
}

func (s schema) properties() map[string]schema {
	if properties, ok := s["properties"].(map[string]schema); ok {
		return properties
	}
	return map[string]schema{}
}

// inWords names a form's arguments, with the value of any that has only one.
func (s schema) inWords() string {
	var required, optional, parts []string
	properties := s.properties()
	names := slices.Concat(s.required(), slices.Collect(maps.Keys(properties)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		words := name
		if values, _ := properties[name]["enum"].([]string); len(values) == 1 {
			words = fmt.Sprintf("%s = %q", name, values[0])
		}
		if slices.Contains(s.required(), name) {
			required = append(required, words)
		} else {
			optional = append(optional, words)
		}
	}
	if required != nil {
		parts = append(parts, "required: "+strings.Join(required, ", "))
	}
	if optional != nil {
		parts = append(parts, "optional: "+strings.Join(optional, ", "))
	}
	return cmp.Or(strings.Join(parts, "; "), "none")
}

// union returns a schema that takes whatever one of these does. Those that differ only in
// their texts of enum, their words or their default become one.
func union(schemas []schema) schema {
	var distinct []schema
	byConstraints := map[string]schema{}
	for _, s := range schemas {
		key := s.constraints()
		first := byConstraints[key]
		if first == nil {
			byConstraints[key], distinct = s, append(distinct, s)
			continue
		}
		values, _ := s["enum"].([]string)
		for _, value := range values {
			if known, _ := first["enum"].([]string); !slices.Contains(known, value) {
				first["enum"] = append(slices.Clip(known), value)
			}
		}
		words, _ := s["description"].(jsontext.Value)
		if known, _ := first["description"].(jsontext.Value); !strings.Contains(rawjson.String(known), rawjson.String(words)) {
			first.describe(rawjson.String(words))
		}
	}
	if len(distinct) == 1 {
		return distinct[0]
	}
	return schema{"anyOf": distinct}
}

// constraints spells what a schema asks of a value, but for which texts its enum has.
func (s schema) constraints() string {
	kept := maps.Clone(s)
	kept["enum"] = s["enum"] != nil
	for _, keyword := range []string{"title", "description", "default", "examples"} {
		delete(kept, keyword)
	}
	return string(rawjson.Encode(kept))
}

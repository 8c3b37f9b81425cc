package ceilingmap

import (
	"maps"
	"slices"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// This file tells a plugin's own fields, on the routes of its pack, from those that other plugins add there.
// The pack's rules vouch only for the former, so the latter are treated like plugins' fields on core's routes.

// ownFields names a plugin's fields and parameters on some routes. NAME.* is a list of objects that have the same fields.
type ownFields []string

// ownFieldsAt returns what the pack lists for the routes that a pattern matches, or nil.
func (p Pack) ownFieldsAt(pattern routing.Pattern) (names ownFields) {
	for prefix := range routing.Prefixes(pattern.Prefix()) {
		names = append(names, p.OwnFields[prefix]...)
	}
	return names
}

func (r RouteRule) startsWith(start string) bool {
	pattern, _ := routing.ParsePattern(r.Match)
	return slices.Contains(slices.Collect(routing.Prefixes(pattern.Prefix())), start)
}

func (f ownFields) has(name string) bool {
	// The entries of a body that is a list are parameters with numbers for names.
	return slices.Contains(f, name) || f.hasList(name) || slices.Contains(serverParams, name) || wprest.IsDigits(name)
}

func (f ownFields) hasList(name string) bool { return slices.Contains(f, name+".*") }

// foreignInLists returns the fields of other plugins that the call sends within the objects of a batch.
func (r *resolution) foreignInLists() (foreign rawjson.Object) {
	for _, name := range slices.Sorted(maps.Keys(r.params)) {
		if !r.own.hasList(name) {
			continue
		}
		for _, object := range r.paramsAt(name + ".*") {
			foreign = append(foreign, slices.DeleteFunc(rawjson.Members(object), func(m rawjson.Member) bool { return r.own.has(m.Name) })...)
		}
	}
	return foreign
}

// withoutForeignFields leaves in an object of the reply only the plugin's own fields, and those that rules open.
func (r *resolution) withoutForeignFields(row rawjson.Object) rawjson.Object {
	row = slices.DeleteFunc(row, func(m rawjson.Member) bool { return !r.own.has(m.Name) && !r.opens(fieldPath{m.Name}, true) })
	for i, member := range row {
		if member.Name == "previous" && member.Value.Kind() == '{' { // what a deletion has removed, also within a batch
			row[i].Value = r.withoutForeignFields(rawjson.Members(member.Value)).Value()
		}
		if !r.own.hasList(member.Name) || member.Value.Kind() != '[' {
			continue
		}
		objects := slices.Collect(rawjson.Elements(member.Value))
		for j, object := range objects {
			if object.Kind() == '{' {
				objects[j] = r.withoutForeignFields(rawjson.Members(object)).Value()
			}
		}
		row[i].Value = rawjson.Array(objects)
	}
	return row
}

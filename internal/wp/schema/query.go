package schema

import (
	"iter"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file follows rest_sanitize_value_from_schema, by which WordPress gives the texts of a query their types.

// TypedField is a part of an input that a query can hold only as text: a number, a boolean, or an empty list or object.
type TypedField struct {
	Path  string
	Value jsontext.Value
	// Restored is set if the schema surely gives the text the type that it gives the value.
	Restored bool
}

// AsTexts returns an input with a text in the place of each typed field.
func AsTexts(v jsontext.Value) jsontext.Value {
	switch {
	case !isTyped(v):
		return wprest.MapEntries(v, func(entry rawjson.Member) jsontext.Value { return AsTexts(entry.Value) })
	case v.Kind() == '0':
		return rawjson.Quote(string(v))
	case v.Kind() == 't':
		return rawjson.Quote("1")
	case v.Kind() == 'f':
		return rawjson.Quote("0") // false to PHP, even where nothing coerces it
	}
	return rawjson.Quote("")
}

func isTyped(v jsontext.Value) bool {
	for range entries(v) {
		return false
	}
	return isSet(v) && v.Kind() != '"'
}

// Fields yields the entries of a list or an object, each under its path.
func Fields(path string, v jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		for name, value := range entries(v) {
			if !yield(path+step(v, name), value) {
				return
			}
		}
	}
}

func step(parent jsontext.Value, name string) string {
	if parent.Kind() == '[' {
		return "[" + name + "]"
	}
	return propertyStep(name)
}

// TypedFields returns all those of an input, in its order.
func (c *Cache) TypedFields(schema, input jsontext.Value) []TypedField {
	fields := typedFields("input", input)
	if len(fields) == 0 {
		return nil
	}
	w := walk{budget: maxWork}
	for i, restored := range w.restored(c.compiled(schema), input, nil) {
		fields[i].Restored = restored
	}
	return fields
}

func typedFields(path string, v jsontext.Value) (fields []TypedField) {
	if isTyped(v) {
		return []TypedField{{Path: path, Value: v}}
	}
	for path, value := range Fields(path, v) {
		fields = append(fields, typedFields(path, value)...)
	}
	return fields
}

// restored says for each typed field of a value whether the schema gives it back its type. The schema may be nil.
func (w *walk) restored(n *node, v jsontext.Value, inherited []string) (restored []bool) {
	isUnknown := func(typ string) bool { return is(typ) == nil }
	// With both kinds of choice, the second sees what the first has made of the texts.
	if n == nil || slices.ContainsFunc(n.types, isUnknown) || n.anyOf != nil && n.oneOf != nil || !w.spend(stepWork+len(v)) {
		return make([]bool, len(typedFields("", v)))
	}
	types := n.typesOr(inherited)
	typ, _ := bestType(types, v)
	if isTyped(v) {
		ofText, _ := bestType(types, AsTexts(v))
		restored = []bool{ofText == typ && survives(v, typ)}
	}
	for name, value := range entries(v) {
		restored = append(restored, w.restored(w.entrySchema(n, typ, name), value, nil)...)
	}
	for i, byBranch := range w.restoredByBranch(n, v, types) {
		restored[i] = restored[i] || byBranch
	}
	return restored
}

// survives reports whether a value and its text are the same once WordPress has cast both to the type.
func survives(v jsontext.Value, typ string) bool {
	switch typ {
	case "array":
		return isPHPArray(v)
	case "integer":
		amount, _ := number(v)
		return math.Abs(amount) < math.MaxInt64
	}
	return typ != "" && !isMinusZero(v)
}

// restoredByBranch is restored for the branch that the texts match. Where several may, it holds what all of them restore.
func (w *walk) restoredByBranch(n *node, v jsontext.Value, types []string) (restored []bool) {
	branches := slices.Concat(n.anyOf, n.oneOf)
	if len(branches) == 0 {
		return nil
	}
	texts := AsTexts(v)
	for _, branch := range branches {
		result := w.check(branch, texts, types)
		if result.refused() {
			continue
		}
		own := w.restored(branch, v, types)
		for i := range restored {
			own[i] = own[i] && restored[i]
		}
		if restored = own; n.anyOf != nil && !result.unsure || w.budget < 0 {
			break
		}
	}
	return restored
}

// entrySchema returns the schema of an entry of a list or an object, or nil if there is none for sure.
func (w *walk) entrySchema(n *node, typ, name string) (entry *node) {
	switch typ {
	case "array":
		entry = n.items
	case "object":
		entry, _ = w.propertySchema(n, name)
	}
	return entry
}

package schema

import (
	"bytes"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

const (
	maxDepth   = 32
	nodeWeight = 64
)

// node is one schema, reduced to the keywords that WordPress heeds.
type node struct {
	broken       bool
	whenAbsent   jsontext.Value // of the root: what stands for no input; nil leaves that to the site
	types        []string
	anyOf, oneOf []*node
	enum         map[any]bool // keys as scalar gives them
	enumText     string
	format       string

	bounds     span
	multipleOf float64 // 0 for none
	length     span
	pattern    *pattern

	items       *node
	itemCount   span
	uniqueItems bool

	required          []string
	namesText         string
	properties        map[string]*node
	patternProperties []patternProperty
	additional        *node
	closed            bool
	propertyCount     span
}

// span is a range of numbers. A missing end is infinite.
type span struct {
	min, max               float64
	excludeMin, excludeMax bool
}

type patternProperty struct {
	pattern *pattern
	schema  *node
}

// compiler adds up roughly how much memory a schema takes.
type compiler struct{ weight int }

func compileRoot(schema jsontext.Value) (root *node, weight int) {
	c := compiler{weight: len(schema) + nodeWeight}
	if !schema.IsValid() {
		return &node{broken: true}, c.weight
	}
	schema = bytes.Clone(bytes.TrimSpace(schema)) // nodes keep parts of it
	root = c.compile(schema, 0)

	// JSON hides whether a default is a PHP array or object, which only a plain object schema takes alike.
	plainObject := slices.Equal(root.types, []string{"object"}) && root.anyOf == nil && root.oneOf == nil
	switch fallback := rawjson.At(schema, "default"); {
	case !isSet(fallback):
		root.whenAbsent = jsontext.Value("null")
	case plainObject && !truthy(fallback):
		root.whenAbsent = fallback
	}
	return root, c.weight
}

func (c *compiler) compile(schema jsontext.Value, depth int) *node {
	c.weight += nodeWeight
	if !isPHPArray(schema) || depth > maxDepth {
		return &node{broken: true}
	}
	n := &node{}
	k := keywords{Object: rawjson.Members(schema)}
	n.types = k.types()
	n.anyOf, n.oneOf = c.branches(&k, "anyOf", depth), c.branches(&k, "oneOf", depth)
	n.enum, n.enumText = k.enum()
	n.format = k.text("format")

	n.bounds = k.span("minimum", "maximum")
	n.bounds.excludeMin = isSet(k.Get("minimum")) && truthy(k.Get("exclusiveMinimum"))
	n.bounds.excludeMax = isSet(k.Get("maximum")) && truthy(k.Get("exclusiveMaximum"))
	n.multipleOf = k.number("multipleOf", 0)
	k.expect("multipleOf", n.multipleOf != 0)
	n.length = k.span("minLength", "maxLength")
	if source := k.text("pattern"); source != "" {
		n.pattern = c.pattern(source)
	}

	if each := k.Get("items"); isSet(each) {
		n.items = c.compile(each, depth+1)
	}
	n.itemCount = k.span("minItems", "maxItems")
	n.uniqueItems = truthy(k.Get("uniqueItems"))

	c.object(n, &k, depth)
	n.broken = k.malformed
	return n
}

func (c *compiler) branches(k *keywords, name string, depth int) (branches []*node) {
	for _, branch := range entries(k.array(name)) {
		branches = append(branches, c.compile(branch, depth+1))
	}
	k.expect(name, branches != nil)
	return branches
}

func (c *compiler) object(n *node, k *keywords, depth int) {
	required := k.Get("required")
	for _, name := range entries(required) {
		k.expect("required", name.Kind() == '"')
		n.required = append(n.required, rawjson.String(name))
	}
	var names []string
	n.properties = map[string]*node{}
	for name, property := range entries(k.array("properties")) {
		if !isSet(property) {
			continue
		}
		names = append(names, name)
		n.properties[name] = c.compile(property, depth+1)
		// A list of required names, even an empty one, overrides the properties' own word.
		if !isPHPArray(required) && rawjson.True(rawjson.At(property, "required")) {
			n.required = append(n.required, name)
		}
	}
	n.namesText = listed(names)
	n.required = slices.Compact(slices.Sorted(slices.Values(n.required)))
	for source, property := range entries(k.array("patternProperties")) {
		k.expect("patternProperties", isSet(property))
		n.patternProperties = append(n.patternProperties, patternProperty{c.pattern(source), c.compile(property, depth+1)})
	}
	additional := k.Get("additionalProperties")
	n.closed = additional.Kind() == 'f'
	if isPHPArray(additional) {
		n.additional = c.compile(additional, depth+1)
	}
	n.propertyCount = k.span("minProperties", "maxProperties")
}

// keywords reads a schema's members, and notes any that holds the wrong kind of value.
type keywords struct {
	rawjson.Object
	malformed bool
}

func (k *keywords) expect(name string, wellFormed bool) {
	if !wellFormed && isSet(k.Get(name)) {
		k.malformed = true
	}
}

func (k *keywords) array(name string) jsontext.Value {
	k.expect(name, isPHPArray(k.Get(name)))
	return k.Get(name)
}

func (k *keywords) text(name string) string {
	k.expect(name, k.Get(name).Kind() == '"')
	return rawjson.String(k.Get(name))
}

func (k *keywords) number(name string, absent float64) float64 {
	n, ok := number(k.Get(name))
	k.expect(name, ok)
	if !ok {
		return absent
	}
	return n
}

func (k *keywords) span(least, most string) span {
	return span{min: k.number(least, math.Inf(-1)), max: k.number(most, math.Inf(1))}
}

func (k *keywords) types() (types []string) {
	if name := rawjson.String(k.Get("type")); name != "" {
		types = []string{name}
	}
	for _, name := range entries(k.Get("type")) {
		if typ := rawjson.String(name); is(typ) == nil {
			k.malformed = true
		} else if !slices.Contains(types, typ) {
			types = append(types, typ)
		}
	}
	k.expect("type", types != nil && is(types[0]) != nil)
	return types
}

func (k *keywords) enum() (allowed map[any]bool, text string) {
	var spellings []string
	allowed = map[any]bool{}
	for _, value := range entries(k.array("enum")) {
		allowed[scalar(value)] = true
		if value.Kind() == '"' {
			value = rawjson.Quote(rawjson.String(value)) // without PHP's needless escapes
		}
		spellings = append(spellings, string(value))
	}
	return allowed, listed(spellings)
}

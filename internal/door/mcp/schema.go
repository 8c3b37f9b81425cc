package mcp

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// schema is a JSON Schema that strict clients compile. Its "type" is a string or a []string,
// "enum" and "required" a []string, "items" a schema, "anyOf" a []schema and "properties" a map[string]schema.
type schema map[string]any

var (
	typeNames = []string{"array", "boolean", "integer", "null", "number", "object", "string"}
	// copied holds the keywords that mean the same to WordPress and to clients, with the kinds of value that they take.
	copied = map[string]string{
		"title": `"`, "description": `"`, "format": `"`, "uniqueItems": "tf", "examples": "[",
		"minimum": "0", "maximum": "0",
	}
	counts = []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}
	// pcreOnly matches what Go's regexp takes and JavaScript's refuses or misreads.
	pcreOnly = regexp.MustCompile(`\(\?[^:]|\[:|\\[^dDsSwWbBnrt^$.*+?()[\]{}|/\\]|\[\^?\]|\[[^\]]*\\[dDsSwW]-[^\]]`)
	// bracketed matches each use of a bracket or brace that JavaScript takes in its Unicode mode.
	bracketed = regexp.MustCompile(`\\.|\[(\\.|[^\]\\])*\]|\{\d+(,\d*)?\}`)
)

// strict rewrites a schema from WordPress's dialect, which is draft 4 with parts of draft 3 and
// PHP's [] for {}. It leaves out what has no sure meaning: the gateway checks input against the original.
func strict(source jsontext.Value) schema {
	from, s := rawjson.Members(source), schema{}
	for _, member := range from {
		number, err := strconv.ParseFloat(string(member.Value), 64)
		if slices.Contains([]byte(copied[member.Name]), byte(member.Value.Kind())) ||
			err == nil && member.Name == "multipleOf" && number > 0 ||
			err == nil && slices.Contains(counts, member.Name) && number >= 0 && number == math.Trunc(number) {
			s[member.Name] = member.Value
		}
	}
	s.takeType(from.Get("type"))
	s.takeProperties(from)
	if items := from.Get("items"); items != nil || s.allows("array") {
		s["items"] = strict(items)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		var branches []schema
		for branch := range rawjson.Elements(from.Get(keyword)) {
			branches = append(branches, strict(branch))
		}
		// With a keyword left out, a value may fit more branches than one.
		if branches != nil {
			s["anyOf"] = branches
		}
	}
	s.takeEnum(slices.Collect(rawjson.Elements(from.Get("enum"))))
	if pattern := rawjson.String(from.Get("pattern")); pattern != "" && isPortable(pattern) {
		s["pattern"] = pattern
	}
	for bound, exclusive := range map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"} {
		if rawjson.True(from.Get(exclusive)) && s[bound] != nil {
			s[exclusive] = s[bound]
			delete(s, bound)
		}
	}
	if fallback := from.Get("default"); fallback != nil && (fallback.Kind() != 'n' || s.allows("null")) {
		s["default"] = s.conform(fallback)
	}
	return s
}

func isPortable(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil && !pcreOnly.MatchString(pattern) && !strings.ContainsAny(bracketed.ReplaceAllString(pattern, ""), "{}]")
}

func (s schema) takeType(declared jsontext.Value) {
	names := append(rawjson.Strings(declared), rawjson.String(declared))
	names = slices.DeleteFunc(slices.Clone(typeNames), func(name string) bool { return !slices.Contains(names, name) })
	if len(names) == 1 {
		s["type"] = names[0]
	} else if len(names) > 1 {
		s["type"] = names
	}
}

// takeEnum keeps the keyword only for texts that are not empty, since Gemini refuses a whole
// list of tools for any other. The description then names the values, so that all stay usable.
func (s schema) takeEnum(values []jsontext.Value) {
	var texts, spellings []string
	for _, value := range values {
		text := rawjson.String(value)
		if text != "" {
			texts, value = append(texts, text), rawjson.Quote(text)
		}
		spellings = append(spellings, string(value))
	}
	switch {
	case len(texts) < len(values):
		s.describe("One of: " + strings.Join(spellings, ", ") + ".")
	case len(texts) > 0:
		s["enum"] = texts
	}
}

// describe adds a sentence to the description.
func (s schema) describe(sentence string) {
	before, _ := s["description"].(jsontext.Value)
	s["description"] = rawjson.Quote(strings.TrimSpace(rawjson.String(before) + " " + sentence))
}

func (s schema) takeProperties(from rawjson.Object) {
	properties, required := map[string]schema{}, rawjson.Strings(from.Get("required"))
	for _, property := range rawjson.Members(from.Get("properties")) {
		properties[property.Name] = strict(property.Value)
		// rest_validate_object_value_from_schema heeds these only where there is no list.
		if from.Get("required").Kind() != '[' && rawjson.True(rawjson.At(property.Value, "required")) {
			required = append(required, property.Name)
		}
	}
	if from.Get("properties") != nil {
		s["properties"] = properties
	}
	if len(required) > 0 {
		s["required"] = slices.Compact(slices.Sorted(slices.Values(required)))
	}
	switch others := from.Get("additionalProperties"); {
	case from.Get("patternProperties") != nil:
	case others.Kind() == 'f':
		s["additionalProperties"] = false
	case others.Kind() == '{':
		s["additionalProperties"] = strict(others)
	}
}

func (s schema) allows(typeName string) bool {
	names, _ := s["type"].([]string)
	return s["type"] == typeName || slices.Contains(names, typeName)
}

// StrictInput rewrites the input schema of another server's tool as this door would list it.
func StrictInput(source jsontext.Value) jsontext.Value {
	object, _ := asObject(strict(source), inputName)
	return rawjson.Encode(object)
}

// asObject returns an input schema with a plain object at its top, and whether it had to be wrapped in one.
func asObject(s schema, name string) (schema, bool) {
	names, _ := s["type"].([]string)
	isObject := s["type"] == "object" || slices.Equal(names, []string{"null", "object"}) || s["type"] == nil && (s["anyOf"] == nil || s["properties"] != nil)
	if !isObject {
		wrapper := schema{"type": "object", "properties": map[string]schema{name: s}, "additionalProperties": false}
		if s["default"] == nil && !s.allows("null") {
			wrapper["required"] = []string{name}
		}
		return wrapper, true
	}
	if s["type"] = "object"; s["properties"] == nil {
		s["properties"] = map[string]schema{}
	}
	// Models' APIs refuse these at the top.
	s.flattenForms()
	delete(s, "enum")
	delete(s, "default")
	return s, false
}

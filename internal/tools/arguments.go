package tools

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"wp-agent-gateway/internal/nearest"
	"wp-agent-gateway/internal/rawjson"
)

// define completes a tool from a function of typed arguments. The schema comes from the tags of A's fields:
// json (optional if omitzero), jsonschema (the description), enum, min, max and default.
func define[A any](tool Tool, run func(context.Context, Gateway, A) (any, error)) *Tool {
	schema := schemaFor[A]()
	tool.InputSchema = must(json.Marshal(schema))
	tool.Idempotent = tool.Idempotent || !tool.Write
	tool.Run = func(ctx context.Context, gateway Gateway, raw jsontext.Value) (any, error) {
		var arguments A
		if err := decode(schema, raw, &arguments); err != nil {
			return nil, err
		}
		answer, err := run(ctx, gateway, arguments)
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(answer, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		return jsontext.Value(encoded), err
	}
	return &tool
}

// must is for what fails only if this package's own types are wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func schemaFor[A any]() *jsonschema.Schema {
	schema := must(jsonschema.For[A](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[jsontext.Value](): {Type: "object"},
	}}))
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[A]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			withoutNull(schema.Properties[name])
			constrain(schema.Properties[name], field.Tag)
		}
	}
	return schema
}

// withoutNull leaves one type where Go's pointers and slices give two, which strict clients refuse.
func withoutNull(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) > 0 {
		s.Type, s.Types = s.Types[len(s.Types)-1], nil
	}
	withoutNull(s.Items)
	withoutNull(s.AdditionalProperties)
}

func constrain(s *jsonschema.Schema, tag reflect.StructTag) {
	if fallback := tag.Get("default"); fallback != "" && s.Type == "string" {
		s.Default = []byte(rawjson.Quote(fallback))
	} else if fallback != "" {
		s.Default = []byte(fallback)
	}
	if s.Items != nil {
		s = s.Items
	}
	for value := range strings.FieldsSeq(tag.Get("enum")) {
		s.Enum = append(s.Enum, value)
	}
	if least := tag.Get("min"); least != "" && s.Type == "string" {
		s.MinLength = new(must(strconv.Atoi(least)))
	} else if least != "" {
		s.Minimum = new(must(strconv.ParseFloat(least, 64)))
	}
	if most := tag.Get("max"); most != "" {
		s.Maximum = new(must(strconv.ParseFloat(most, 64)))
	}
}

// decode checks the arguments and fills in defaults. A null is an argument left out.
func decode(schema *jsonschema.Schema, raw jsontext.Value, into any) error {
	if len(raw) > 0 && (!raw.IsValid() || raw.Kind() != '{' && raw.Kind() != 'n') {
		return invalid("The arguments must be one JSON object, in UTF-8, that names nothing twice.")
	}
	given := map[string]jsontext.Value{}
	for _, member := range rawjson.Members(bytes.TrimSpace(raw)) {
		property := schema.Properties[member.Name]
		if property == nil {
			return unknownName("argument", member.Name, schema.PropertyOrder)
		}
		if member.Value.Kind() == 'n' {
			continue
		}
		value := member.Value.Clone()
		if err := check(member.Name, property, value); err != nil {
			return err
		}
		if property.Type != "object" || property.AdditionalProperties != nil {
			_ = value.Canonicalize() // 5.0 is an integer
		}
		given[member.Name] = value
	}
	for _, name := range schema.PropertyOrder {
		switch property := schema.Properties[name]; {
		case given[name] != nil:
		case slices.Contains(schema.Required, name):
			return invalid("The argument %q is required. %s", name, property.Description)
		case property.Default != nil:
			given[name] = jsontext.Value(property.Default)
		}
	}
	return json.Unmarshal(must(json.Marshal(given)), into)
}

// maxInteger is the largest whole number that JSON carries exactly everywhere.
const maxInteger = 1<<53 - 1

func check(path string, s *jsonschema.Schema, value jsontext.Value) error {
	kinds := map[string]string{"string": `"`, "integer": "0", "boolean": "tf", "array": "[", "object": "{"}
	if !strings.ContainsRune(kinds[s.Type], rune(value.Kind())) {
		return invalid("The argument %q must be of the type %s, but it is %.60s.", path, s.Type, value)
	}
	switch s.Type {
	case "string":
		return checkText(path, s, rawjson.String(value))
	case "integer":
		least, most := 0.0, float64(maxInteger)
		if s.Minimum != nil {
			least = *s.Minimum
		}
		if s.Maximum != nil {
			most = *s.Maximum
		}
		if n, _ := strconv.ParseFloat(string(value), 64); n < least || n > most || n != float64(int64(n)) {
			return invalid("The argument %q must be a whole number from %.0f to %.0f, but it is %.60s.", path, least, most, value)
		}
	case "array":
		for i, element := range slices.Collect(rawjson.Elements(value)) {
			if err := check(fmt.Sprintf("%s[%d]", path, i), s.Items, element); err != nil {
				return err
			}
		}
	case "object":
		for _, member := range rawjson.Members(value) {
			if s.AdditionalProperties == nil {
				break
			}
			if err := check(fmt.Sprintf("%s.%.60s", path, member.Name), s.AdditionalProperties, member.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkText(path string, s *jsonschema.Schema, text string) error {
	if s.MinLength != nil && text == "" {
		return invalid("The argument %q must not be empty.", path)
	}
	if s.Enum == nil || slices.Contains(s.Enum, any(text)) {
		return nil
	}
	var known []string
	for _, value := range s.Enum {
		known = append(known, fmt.Sprint(value))
	}
	return unknownName(path, text, known)
}

func invalid(format string, values ...any) error {
	return &InputError{Problem: fmt.Sprintf(format, values...)}
}

// unknownName refuses a name, and says which would do.
func unknownName(kind, name string, known []string) error {
	if len(known) == 0 {
		return invalid("Unknown %s %.60q: none is accepted here.", kind, name)
	}
	var hint string
	if near, ok := nearest.Name(name, known); ok {
		hint = fmt.Sprintf(" Did you mean %q?", near)
	}
	return invalid("Unknown %s %.60q.%s Valid: %s.", kind, name, hint, strings.Join(known, ", "))
}

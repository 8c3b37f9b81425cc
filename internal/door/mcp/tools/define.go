package tools

import (
	"context"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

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
		reflect.TypeFor[termRef]():        {Type: "string", Title: nameOrID},
	}}))
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	applyTags(schema, reflect.TypeFor[A]())
	return schema
}

// applyTags completes the schema of a struct, and of each struct that it has a list of.
func applyTags(schema *jsonschema.Schema, of reflect.Type) {
	for _, field := range reflect.VisibleFields(of) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		property := schema.Properties[name]
		withoutNull(property)
		constrain(property, field.Tag)
		if field.Type.Kind() == reflect.Slice && property.Items != nil && property.Items.Properties != nil {
			applyTags(property.Items, field.Type.Elem())
		}
	}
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

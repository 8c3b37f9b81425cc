package config

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/internal/text/units"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/test/docstest"
)

var update = flag.Bool("update", false, "rewrite gateway.schema.json")

func TestTheJSONSchemaIsCurrent(t *testing.T) {
	schema := schemaWriter{reference: keyRows(t)}.section(reflect.TypeFor[Config](), "")
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = "wp-agent-gateway's configuration"
	schema["$comment"] = `Written by "make generate".`
	schema["definitions"] = scalars
	text, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("../gateway.schema.json", append(text, '\n'), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if docstest.Read(t, "gateway.schema.json").Text != string(text)+"\n" {
		t.Error(`the struct tags or docs/reference/configuration.md have changed: run "make generate"`)
	}
}

type object = map[string]any

var scalars = object{
	"variable": object{"type": "string", "pattern": `\$\{[A-Za-z_]\w*\}`},
	// YAML takes 007 and true for other types, and the gateway reads them as written.
	"text":     object{"type": []string{"string", "number", "boolean"}, "minLength": 1},
	"switch":   orVariable(object{"type": "boolean"}),
	"number":   orVariable(object{"type": "integer", "minimum": 1}),
	"count":    orVariable(object{"type": "integer", "minimum": 0}),
	"duration": orVariable(object{"type": "string", "pattern": units.DurationSyntax.String()}),
	"size":     orVariable(object{"type": []string{"integer", "string"}, "minimum": 1, "pattern": units.SizeSyntax.String()}),
}

var choices = object{
	"auth_source": principal.AuthSources(),
	"mode":        []Mode{Enforce, Observe},
	"then":        []PolicyAction{DenyCall, HoldCall},
	"format":      []WebhookFormat{StandardFormat, SlackFormat},
	"events":      webhookEvents,
}

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

func orVariable(schema object) object { return object{"anyOf": []object{schema, ref("variable")}} }

// schemaWriter turns struct tags into a schema, with descriptions from the reference.
type schemaWriter struct{ reference map[string][]string }

var markdownLink = regexp.MustCompile(`\[([^]]+)\]\([^)]+\)`)

func (w schemaWriter) section(section reflect.Type, prefix string) object {
	properties := object{}
	var required []string
	var eitherOr []object
	for _, f := range fieldsOf(section) {
		for _, key := range keysOf([]field{f}) {
			properties[key] = w.property(section.Field(f.index).Type, f, prefix+key)
		}
		plain, file := object{"required": []string{f.key}}, object{"required": []string{f.key + fileSuffix}}
		switch {
		case f.secret && f.required:
			eitherOr = append(eitherOr, object{"oneOf": []object{plain, file}})
		case f.or != "":
			eitherOr = append(eitherOr, object{"anyOf": []object{plain, {"required": []string{f.or}}}})
		case f.required:
			required = append(required, f.key)
		}
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		schema["required"] = required
	}
	if eitherOr != nil {
		schema["allOf"] = eitherOr
	}
	if required == nil && eitherOr == nil {
		schema["type"] = []string{"object", "null"}
	}
	return schema
}

func (w schemaWriter) property(typ reflect.Type, f field, name string) object {
	schema := w.value(typ, f, name)
	if schema["$ref"] != nil {
		schema = object{"allOf": []object{schema}} // this draft ignores what stands beside $ref
	}
	if row := w.reference[name]; row != nil {
		schema["description"] = markdownLink.ReplaceAllString(row[len(row)-1], "$1")
	}
	if number, err := strconv.Atoi(f.fallback); err == nil {
		schema["default"] = number
	} else if on, err := strconv.ParseBool(f.fallback); err == nil {
		schema["default"] = on
	} else if f.fallback != "" && typ.Kind() == reflect.Slice {
		schema["default"] = strings.Split(f.fallback, ",")
	} else if f.fallback != "" {
		schema["default"] = f.fallback
	}
	return schema
}

func (w schemaWriter) value(typ reflect.Type, f field, name string) object {
	switch kind := typ.Kind(); {
	case kind == reflect.Pointer:
		return w.value(typ.Elem(), f, name)
	case kind == reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": w.value(typ.Elem(), field{}, name+".NAME")}
	case kind == reflect.Slice:
		types := []string{"array"}
		if f.single {
			types = append(types, "string")
		} else if !f.required && f.fallback == "" {
			types = append(types, "null")
		}
		return object{"type": types, "items": w.value(typ.Elem(), field{key: f.key}, name+"[]")}
	case kind == reflect.Struct && !f.secret:
		return w.section(typ, name+".")
	case choices[f.key] != nil:
		return orVariable(object{"enum": choices[f.key]})
	case kind == reflect.Bool:
		return ref("switch")
	case typ == reflect.TypeFor[time.Duration]():
		return ref("duration")
	case f.size:
		return ref("size")
	case f.zero:
		return ref("count")
	case kind == reflect.Int || kind == reflect.Int64:
		return ref("number")
	default:
		return ref("text")
	}
}

package abilities

import (
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// InputInQuery prepares the input of an ability that runs by GET or DELETE,
// which WordPress takes from the query alone. A value that is not a string can
// travel there only where the schema tells WordPress to turn it back.
func InputInQuery(call *wprest.Call, schema jsontext.Value) error {
	input := call.Params["input"]
	if input == nil || input.Kind() == 'n' {
		delete(call.Params, "input")
		return nil
	}
	input = textsBySchema(input, schema)
	if err := wprest.FitsQuery("input", input); errors.Is(err, wprest.ErrTooLarge) {
		return err
	} else if err != nil {
		return wprest.Refuse(wprest.ErrInvalid, "This ability takes its input from the query, which has no faithful spelling for null, for a key with brackets, or for a number, boolean or empty value whose type the schema leaves open.")
	}
	call.Params["input"] = input
	return nil
}

// textsBySchema turns into strings the values that rest_sanitize_value_from_schema will restore.
func textsBySchema(value, schema jsontext.Value) jsontext.Value {
	kind := soleType(schema)
	switch text := string(value); {
	case value.Kind() == '0' && (kind == "integer" || kind == "number"):
		return rawjson.Quote(text)
	case text == "true" && kind == "boolean":
		return rawjson.Quote("1")
	case text == "false" && kind == "boolean":
		return rawjson.Quote("0") // false to PHP, even where nothing coerces it
	case text == "{}" && kind == "object", text == "[]" && (kind == "array" || kind == "object"):
		return rawjson.Quote("")
	}
	return wprest.MapEntries(value, func(entry rawjson.Member) jsontext.Value {
		child := rawjson.At(schema, "properties", entry.Name)
		if value.Kind() == '[' {
			child = rawjson.At(schema, "items")
		} else if child == nil {
			child = rawjson.At(schema, "additionalProperties")
		}
		return textsBySchema(entry.Value, child)
	})
}

// soleType returns the one type that a schema allows besides null, or "".
func soleType(schema jsontext.Value) string {
	declared := rawjson.At(schema, "type")
	if kinds := slices.DeleteFunc(rawjson.Strings(declared), func(kind string) bool { return kind == "null" }); len(kinds) == 1 {
		return kinds[0]
	}
	return rawjson.String(declared)
}

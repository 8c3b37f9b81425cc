package mcp

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// A client throws away a result that does not fit the tool's outputSchema, though the write
// has happened. WordPress checks output far more loosely: "5" is an integer, and [] an object.
// So a tool promises only the outline of its output, and the output is made to fit that.

// outline keeps a schema's types and words.
func outline(s schema) schema {
	kept := schema{}
	for _, keyword := range []string{"type", "title", "description"} {
		if s[keyword] != nil {
			kept[keyword] = s[keyword]
		}
	}
	if items, ok := s["items"].(schema); ok && s.allows("array") {
		kept["items"] = outline(items)
	}
	if properties, ok := s["properties"].(map[string]schema); ok && s.allows("object") {
		outlined := map[string]schema{}
		for name, property := range properties {
			outlined[name] = outline(property)
		}
		kept["properties"] = outlined
	}
	return kept
}

// conform gives a value the type that WordPress took it for, as rest_sanitize_value_from_schema would.
func (s schema) conform(value jsontext.Value) jsontext.Value {
	if s["type"] == nil {
		return value
	}
	switch value = s.retype(value); value.Kind() {
	case '{':
		properties, _ := s["properties"].(map[string]schema)
		members := rawjson.Members(value)
		for i, member := range members {
			members[i].Value = properties[member.Name].conform(member.Value)
		}
		return members.Value()
	case '[':
		items, _ := s["items"].(schema)
		var elements []jsontext.Value
		for element := range rawjson.Elements(value) {
			elements = append(elements, items.conform(element))
		}
		return rawjson.Array(elements)
	}
	return value
}

func (s schema) retype(value jsontext.Value) jsontext.Value {
	kind := value.Kind()
	text, isScalar := wprest.Params{"": value}.Text("")
	number, isNumber := jsonNumber(text)
	own := map[jsontext.Kind]string{'{': "object", '[': "array", '"': "string", 't': "boolean", 'f': "boolean", 'n': "null", '0': "number"}[kind]
	switch {
	case s.allows(own):
		return value
	case isNumber && (s.allows("number") || s.allows("integer") && !strings.Contains(number, ".")):
		return jsontext.Value(number)
	case s.allows("boolean") && slices.Contains([]string{"true", "false", "1", "0"}, strings.ToLower(text)): // rest_is_boolean
		return strconv.AppendBool(nil, text == "1" || strings.EqualFold(text, "true"))
	case s.allows("object") && (kind == '[' || string(value) == `""`): // rest_is_object
		var members rawjson.Object
		for element := range rawjson.Elements(value) {
			members = append(members, rawjson.Member{Name: strconv.Itoa(len(members)), Value: element})
		}
		return members.Value()
	case s.allows("array") && kind != 'n': // rest_is_array, and wp_parse_list for a scalar
		var elements []jsontext.Value
		for _, member := range rawjson.Members(value) {
			elements = append(elements, member.Value)
		}
		for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
			if isScalar {
				elements = append(elements, rawjson.Quote(word))
			}
		}
		return rawjson.Array(elements)
	}
	return value
}

// jsonNumber respells what PHP's is_numeric takes. A whole number has no point.
func jsonNumber(text string) (string, bool) {
	text = strings.TrimSpace(text)
	if whole, ok := new(big.Int).SetString(text, 10); ok {
		return whole.String(), true
	}
	number, err := strconv.ParseFloat(text, 64)
	return strconv.FormatFloat(number, 'f', -1, 64), err == nil && strings.Trim(text, "0123456789.eE+-") == ""
}

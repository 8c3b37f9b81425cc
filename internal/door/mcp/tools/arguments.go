package tools

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/lazy"
	"wp-agent-gateway/internal/text/nearest"
)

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
	if s.Title == nameOrID && value.Kind() == '0' {
		s = &jsonschema.Schema{Type: "integer", Minimum: new(1.0)}
	}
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
		if s.Properties != nil {
			return checkEntry(path, s, rawjson.Members(value))
		}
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

// checkEntry checks an object with named parts, such as one of a list. Here too a null is a part left out.
func checkEntry(path string, s *jsonschema.Schema, parts rawjson.Object) error {
	for _, part := range parts {
		property := s.Properties[part.Name]
		if property == nil {
			return unknownName("part of "+path, part.Name, s.PropertyOrder)
		}
		if part.Value.Kind() == 'n' {
			continue
		}
		if err := check(path+"."+part.Name, property, part.Value); err != nil {
			return err
		}
	}
	for _, name := range s.Required {
		if value := parts.Get(name); value == nil || value.Kind() == 'n' {
			return invalid("The argument %q is required. %s", path+"."+name, s.Properties[name].Description)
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

// unlistedStatuses are taken by some route, but /statuses shows them to nobody, or only to an editor.
var unlistedStatuses = []string{"draft", "pending", "future", "private", "trash", "any", "inherit", "auto-draft"}

// checkStatuses refuses a misspelt status, which would be judged as publishing. One that
// resembles none is left to the site, since a plugin can register a status without showing it.
func checkStatuses(site *ceilingmap.Map, joined string) error {
	known := slices.Concat(site.Statuses(), []string{"publish"}, unlistedStatuses)
	for status := range strings.FieldsSeq(strings.ReplaceAll(joined, ",", " ")) {
		if near, ok := nearest.Name(status, known); ok && !slices.Contains(known, status) {
			return invalid("Unknown status %.60q. Did you mean %q?", status, near)
		}
	}
	return nil
}

// restTime is what rest_parse_date takes.
var restTime = lazy.Regexp(`^\d{4}-(0\d|1[0-2])-([0-2]\d|3[01])[Tt ]([01]\d|2[0-4]):[0-5]\d:([0-5]\d|60)(\.\d+)?(Z|[+-]\d\d(:\d\d)?)?$`)

// checkTime shows the form of a time, where WordPress says only "Invalid date".
func checkTime(argument, text string) error {
	if text != "" && !restTime().MatchString(text) {
		return invalid("The argument %q must be a day and a time, such as 2030-01-31T09:00:00, but it is %.60q.", argument, text)
	}
	return nil
}

// orMidnight turns a day into its start, and leaves all else alone.
func orMidnight(text string) string {
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		return text + "T00:00:00"
	}
	return text
}

package twin

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// schema is a JSON schema as WordPress writes it, or any other JSON object.
type schema map[string]any

// asSchema gives nothing for what is no object, such as the [] that PHP makes of an empty one.
func asSchema(value any) schema {
	if object, ok := value.(schema); ok {
		return object
	}
	object, _ := value.(map[string]any)
	return object
}

func (s schema) without(names []string) schema {
	rest := maps.Clone(s)
	maps.DeleteFunc(rest, func(name string, _ any) bool { return slices.Contains(names, name) })
	return rest
}

// first prints the first of those members that is there.
func (s schema) first(otherwise string, names ...string) string {
	for _, name := range names {
		if s[name] != nil {
			return text(s[name])
		}
	}
	return otherwise
}

// list reads a keyword that holds one value or several.
func (s schema) list(keyword string) []any {
	if values, ok := s[keyword].([]any); ok || s[keyword] == nil {
		return values
	}
	return []any{s[keyword]}
}

const markup = "Text<script>1</script>"

var (
	idName = regexp.MustCompile(`(^|_)(id|ID|ref)$|[a-z]I[dD]$`)
	// prose matches the names of optional inputs that are likely to be stored as text.
	prose = regexp.MustCompile(`(?i)name$|title|description|content|excerpt|note|text|message|label|review$|html`)
	// widening matches the values of a filter that are likely to reveal more.
	widening = []any{"edit", "any", "all", "private", "draft"}
)

// A filler makes up values for a schema.
type filler struct {
	text, id string
	// optional picks the optional members to fill in.
	optional func(name string, member schema) bool
}

// inputs makes up the least input that a schema takes, one whose filters ask for more, and one with markup in its texts.
// An id is that of another's private post, and in a last input that of the user's own draft.
func inputs(s schema) []any {
	const others, own = "{others_private_post}", "{own_draft_post}"
	return []any{
		filler{"Text", others, func(string, schema) bool { return false }}.fill("", s),
		filler{"Text", others, func(name string, member schema) bool { return name == "force" || member.widest() != nil }}.fill("", s),
		filler{markup, others, holdsProse}.fill("", s),
		filler{markup, own, holdsProse}.fill("", s),
	}
}

func (s schema) widest() any {
	choices := slices.Concat(s.list("enum"), asSchema(s["items"]).list("enum"))
	for _, value := range widening {
		if slices.ContainsFunc(choices, func(choice any) bool { return text(choice) == value }) {
			return value
		}
	}
	return nil
}

func holdsProse(name string, member schema) bool {
	if items := asSchema(member["items"]); items != nil {
		return holdsProse(name, items)
	}
	for inner, value := range asSchema(member["properties"]) {
		if holdsProse(inner, asSchema(value)) {
			return true
		}
	}
	return prose.MatchString(name) && member["enum"] == nil && member["readonly"] != true && slices.Contains(member.list("type"), "string")
}

func (f filler) fill(name string, s schema) any {
	if choices := slices.Concat(s.list("oneOf"), s.list("anyOf")); len(choices) > 0 && s["properties"] == nil {
		return f.fill(name, asSchema(choices[0]))
	}
	if choices := s.list("enum"); len(choices) > 0 {
		if widest := s.widest(); widest != nil {
			return widest
		}
		return choices[0]
	}
	kind := append(s.list("type"), "string")[0]
	switch {
	case kind == "object" || s["properties"] != nil:
		return f.fillObject(s)
	case kind == "array":
		return []any{f.fill(name, asSchema(s["items"]))}
	case kind == "boolean":
		return true
	case idName.MatchString(name):
		return f.id
	case kind == "integer" || kind == "number":
		minimum, _ := s["minimum"].(float64)
		return max(minimum, 1)
	}
	return f.fillText(name, s)
}

func (f filler) fillObject(s schema) schema {
	object := schema{}
	for name, value := range asSchema(s["properties"]) {
		member := asSchema(value)
		if member["required"] == true || slices.Contains(s.list("required"), any(name)) || f.optional(name, member) {
			object[name] = f.fill(name, member)
		}
	}
	return object
}

func (f filler) fillText(name string, s schema) string {
	switch {
	case s["format"] == "email" || strings.HasSuffix(name, "email"):
		return "someone@example.org"
	case s["format"] == "uri" || strings.HasSuffix(name, "url"):
		return "{home}/canned"
	case s["format"] == "date-time":
		return "2020-01-01T00:00:00"
	}
	return f.text
}

// withMarkup is a value of the same shape, with markup for each text.
func withMarkup(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := schema{}
		for name, member := range value {
			object[name] = withMarkup(member)
		}
		return object
	case []any:
		return []any{withMarkup(append(value, nil)[0])}
	case bool:
		return !value
	case float64:
		return value + 1
	}
	return markup
}

// query spells a value as PHP reads it from an address. Seeded names stay as they are.
func query(name string, value any) (pairs []string) {
	switch value := value.(type) {
	case schema:
		for _, member := range slices.Sorted(maps.Keys(value)) {
			inner := url.QueryEscape(member)
			if name != "" {
				inner = name + "[" + inner + "]"
			}
			pairs = append(pairs, query(inner, value[member])...)
		}
		return pairs
	case []any:
		for i, element := range value {
			pairs = append(pairs, query(fmt.Sprintf("%s[%d]", name, i), element)...)
		}
		return pairs
	}
	if placeholder.MatchString(text(value)) {
		return []string{name + "=" + text(value)}
	}
	return []string{name + "=" + url.QueryEscape(text(value))}
}

package adapter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// resembles reports whether the adapter could have made a list's entry from the ability that REST describes.
// It follows RegisterAbilityAsMcpTool, and its likes for prompts and resources.
func resembles(k *kind, entry, ability jsontext.Value) bool {
	hints, notes := rawjson.At(entry, "annotations"), rawjson.At(ability, "meta", "annotations")
	title := cmp.Or(trimmed(entry, "title"), trimmed(hints, "title"))
	if trimmed(entry, "description") != trimmed(ability, "description") ||
		!slices.Contains([]string{"", trimmed(ability, "label"), trimmed(notes, "title")}, title) {
		return false
	}
	if k != tools {
		return true
	}
	// REST leaves some keywords out of a schema, so only the names of the arguments are compared.
	schema := rawjson.At(ability, "input_schema")
	arguments := argumentNames(schema)
	if isWrapped(schema) {
		arguments = []string{"input"}
	}
	return slices.Equal(argumentNames(rawjson.At(entry, "inputSchema")), arguments) &&
		hintFits(hints, notes, "readonly", "readOnlyHint") && hintFits(hints, notes, "destructive", "destructiveHint")
}

func trimmed(of jsontext.Value, name string) string {
	return strings.TrimSpace(rawjson.String(rawjson.At(of, name)))
}

func argumentNames(schema jsontext.Value) (names []string) {
	for _, property := range rawjson.Members(rawjson.At(schema, "properties")) {
		names = append(names, property.Name)
	}
	slices.Sort(names)
	return names
}

// hintFits reports whether the adapter could have made an entry's hint from the ability's.
func hintFits(hints, notes jsontext.Value, names ...string) bool {
	noted, sure := hint(notes, names)
	hinted, _ := hint(hints, names)
	return !sure || hinted == noted
}

// hint follows McpAnnotationMapper::map, where the first name that is not null counts.
// It is not sure of a value such as "false" or "yes", which 0.4 casts to true and 0.5 does not.
func hint(annotations jsontext.Value, names []string) (set, sure bool) {
	for _, name := range names {
		switch string(rawjson.At(annotations, name)) {
		case "", "null":
		case "true", "1", `"true"`, `"1"`:
			return true, true
		case "false", "0", `""`, `"0"`, "[]":
			return false, true
		default:
			return true, false
		}
	}
	return false, true
}

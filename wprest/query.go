package wprest

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// maxNesting is PHP's max_input_nesting_level, past which it drops a parameter.
const maxNesting = 64

type pair struct{ name, value string }

// maxNameBytes bounds the names of one parameter's pairs, each of which repeats all the keys above it.
const maxNameBytes = 64 << 10

var errUnspellable = errors.New("a query has only strings, and no empty array")

// spell writes a parameter as pairs, if PHP would read the same value from
// them. It fails with errUnspellable or ErrTooLarge.
func spell(name string, value jsontext.Value) ([]pair, error) {
	if !isPlainName(name) {
		return nil, errUnspellable
	}
	s := speller{room: maxNameBytes}
	if err := s.add(name, value, maxNesting); err != nil {
		return nil, err
	}
	return s.pairs, nil
}

type speller struct {
	pairs []pair
	room  int
}

func (s *speller) add(name string, value jsontext.Value, depth int) error {
	if s.room -= len(name); s.room < 0 || len(s.pairs) == maxPairs {
		return errTooManyPairs()
	}
	if value.Kind() == '"' {
		s.pairs = append(s.pairs, pair{name, rawjson.String(value)})
		return nil
	}
	children := entries(value)
	if len(children) == 0 || depth == 0 || value.Kind() == '{' && isList(children) {
		return errUnspellable
	}
	for _, child := range children {
		if !isPlainKey(child.Name) {
			return errUnspellable
		}
		if err := s.add(name+"["+child.Name+"]", child.Value, depth-1); err != nil {
			return err
		}
	}
	return nil
}

func encodePairs(pairs []pair) string {
	var query strings.Builder
	for i, p := range pairs {
		if i > 0 {
			query.WriteByte('&')
		}
		query.WriteString(url.QueryEscape(p.name) + "=" + url.QueryEscape(p.value))
	}
	return query.String()
}

// Query writes the parameters for a link, with numbers and booleans as their
// text. It leaves out those that a query cannot hold.
func (p Params) Query() string {
	var all []pair
	for _, name := range slices.Sorted(maps.Keys(p)) {
		pairs, _ := spell(name, scalarsAsText(p[name]))
		if len(all)+len(pairs) <= maxPairs {
			all = append(all, pairs...)
		}
	}
	return encodePairs(all)
}

func scalarsAsText(value jsontext.Value) jsontext.Value {
	if text, ok := scalarText(value); ok {
		return rawjson.Quote(text)
	}
	return mapEntries(value, func(entry rawjson.Member) jsontext.Value { return scalarsAsText(entry.Value) })
}

func mapEntries(value jsontext.Value, change func(rawjson.Member) jsontext.Value) jsontext.Value {
	children := entries(value)
	values := make([]jsontext.Value, len(children))
	for i := range children {
		values[i] = change(children[i])
		children[i].Value = values[i]
	}
	switch {
	case len(children) == 0:
		return value
	case isList(children):
		return rawjson.Array(values)
	}
	return children.Value()
}

// InputInQuery prepares the input of an ability that runs by GET or DELETE,
// which WordPress takes from the query alone. A value that is not a string can
// travel there only where the schema tells WordPress to turn it back.
func (c *Call) InputInQuery(schema jsontext.Value) error {
	input := c.Params["input"]
	if input == nil || input.Kind() == 'n' {
		delete(c.Params, "input")
		return nil
	}
	input = textsBySchema(input, schema)
	if _, err := spell("input", input); errors.Is(err, ErrTooLarge) {
		return err
	} else if err != nil {
		return refuse(ErrInvalid, "This ability takes its input from the query, which has no faithful spelling for null, for a key with brackets, or for a number, boolean or empty value whose type the schema leaves open.")
	}
	c.Params["input"] = input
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
	return mapEntries(value, func(entry rawjson.Member) jsontext.Value {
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

package schema

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// Samples are JSON, separated by " | ".
var (
	typeNames = split(`"object" | "object" | "object" | "array" | "array" | "string" | "string" | "integer" | "number" | "boolean" | "null"`)
	names     = []string{"a", "b", "title", "0", "1", "x-1", "é", ""}
	samples   = map[string][]string{
		"string": split(`"" | "a" | "b" | "\u0061" | "ab" | "abc" | "A" | " a" | "a\n" | "é" | "éé😀" | "٣" | "12" | "a,b" | "a a" | "a#" | "<b>a</b>" | "a\u000bb" | ` +
			`"#fff" | "#fff\n" | "me@example.com" | "me@host" | "2030-01-31T09:00:00Z" | "2030-01-31 09:00:00" | "2030-01-31" | "::1" | "127.0.0.1" | ` +
			`"123e4567-e89b-12d3-a456-426614174000" | "http://a"`),
		"integer": split(`0 | 1 | 2 | 3 | 10 | -1 | -0 | 1.0 | 1e1 | "1" | "2" | " 2 " | "+3" | "02" | "1e1" | "2." | "2\n" | 9007199254740992 | 9007199254740993 | "9007199254740993" | 99999999999999999999`),
		"number":  split(`0 | 1 | 2 | 0.5 | 0.3 | 2.5 | -1.5 | "0.5" | ".5" | "1e999" | 1e999 | 1.000000000000001 | "0x1" | "1_0" | "INF" | "1e" | "."`),
		"boolean": split(`true | false | 0 | 1 | "0" | "1" | "true" | "FALSE" | "yes" | 1.0`),
		"null":    split(`null`),
		"array":   split(`[] | {} | "" | "1,2" | "1, 1" | "a b,,c" | {"0":1,"5":"a"} | {"-1":1} | {"01":1} | [1,"1"] | [1,1.0] | ["a","\u0061"] | [[1],{"0":1}]`),
		"object":  split(`{} | [] | "" | [1,"a"]`),
	}
	kinds     = slices.Sorted(maps.Keys(samples))
	counts    = split(`0 | 1 | 1 | 2 | 2 | 3 | "2" | 1.5`)
	limits    = split(`0 | 1 | 2 | 3 | 10 | -1 | 0.5 | "2" | 9007199254740992 | 9007199254740993`)
	switches  = split(`true | true | false | 1 | 0 | "0" | "false"`)
	patterns  = []string{`^a`, `^[a-z]+$`, `^\d+$`, `^\w+$`, `^\S+$`, `b`, `^.{2}$`, `a\b`, `#`, `\#`, `^(?!a)`, `(?i)^a$`, `^a{,2}$`, `^[\w-.]+$`, `^[[:alpha:]]+$`, `^\p{L}+$`, `(`, `^x-`, `^[0-9]$`}
	patternBy = strings.Fields(`a b é 1 # . ^ $ * + ? | ( ) (?: [ [^ ] - { } {2} {1,} {,2} , : = \d \w \s \W \S \b \B \z \A \n \v \. \- \\ \ \1 [a-z] [.] \_ \a \f`)
	byType    = map[string]map[string][]string{
		"string":  {"minLength": counts, "maxLength": counts, "format": split(`"email" | "uri" | "date-time" | "uuid" | "ip" | "hex-color" | "text-field" | "date"`)},
		"integer": {"minimum": limits, "maximum": limits, "exclusiveMinimum": switches, "exclusiveMaximum": switches, "multipleOf": split(`2 | 3`)},
		"number":  {"minimum": limits, "maximum": limits, "exclusiveMinimum": switches, "exclusiveMaximum": switches, "multipleOf": split(`0.5 | 0.1`)},
		"array":   {"minItems": counts, "maxItems": counts, "uniqueItems": switches},
		"object":  {"minProperties": counts, "maxProperties": counts, "required": split(`["a"] | ["b","0"] | ["title"] | []`)},
	}
	anyKeyword = strings.Fields(`type enum format pattern items properties patternProperties additionalProperties required anyOf oneOf
		minimum maximum multipleOf minLength maxItems minProperties uniqueItems default allOf not const $ref`)
)

func split(list string) []string { return strings.Split(list, " | ") }

type generator struct{ *rand.Rand }

func (g generator) pick(from []string) string { return from[g.IntN(len(from))] }
func (g generator) oneIn(n int) bool          { return g.IntN(n) == 0 }
func (g generator) anything() string          { return g.pick(samples[g.pick(kinds)]) }

func (g generator) list(least int, element func() string) string {
	elements := make([]string, least+g.IntN(3))
	for i := range elements {
		elements[i] = element()
	}
	return "[" + strings.Join(elements, ",") + "]"
}

func object(members map[string]string) string {
	var o rawjson.Object
	for _, name := range slices.Sorted(maps.Keys(members)) {
		o = append(o, rawjson.Member{Name: name, Value: jsontext.Value(members[name])})
	}
	return string(o.Value())
}

func (g generator) pattern() string {
	var b strings.Builder
	for range 1 + g.IntN(5) {
		b.WriteString(g.pick(patternBy))
	}
	return b.String()
}

// schema makes a schema that is mostly sound, with now and then a keyword that holds anything at all.
func (g generator) schema(depth int, required bool) string {
	s := map[string]string{"type": g.pick(typeNames)}
	typ := strings.Trim(s["type"], `"`)
	child := func() string { return g.schema(depth-1, false) }
	for _, keyword := range slices.Sorted(maps.Keys(byType[typ])) {
		if g.oneIn(4) {
			s[keyword] = g.pick(byType[typ][keyword])
		}
	}
	switch {
	case typ == "string" && g.oneIn(3):
		s["pattern"] = string(rawjson.Quote(g.pick(patterns)))
	case typ == "array" && depth > 0:
		s["items"] = child()
	case typ == "object" && depth > 0:
		properties := map[string]string{}
		for range g.IntN(4) {
			properties[g.pick(names)] = g.schema(depth-1, g.oneIn(3))
		}
		s["properties"] = object(properties)
		s["additionalProperties"] = g.pick([]string{"false", "true", "null", child()})
		if g.oneIn(5) {
			s["patternProperties"] = object(map[string]string{g.pick(patterns): child(), g.pick(patterns): child()})
		}
	}
	if g.oneIn(6) && typ != "object" {
		s["enum"] = g.list(1, func() string { return g.pick(samples[typ]) })
	}
	if g.oneIn(6) {
		s["type"] = g.list(1, func() string { return g.pick([]string{s["type"], g.pick(typeNames)}) })
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if depth > 0 && g.oneIn(7) {
			s[keyword] = g.list(1, child)
			if !g.oneIn(3) {
				delete(s, "type")
			}
		}
	}
	if g.oneIn(15) {
		delete(s, "type")
	}
	if g.oneIn(10) {
		s["default"] = g.pick(samples[typ])
	}
	if g.oneIn(12) {
		s[g.pick(anyKeyword)] = g.anything()
	}
	if required {
		s["required"] = "true"
	}
	return strings.ReplaceAll(object(s), "1e999", "1e99") // WordPress cannot show an infinite number
}

// input makes a value that roughly fits the schema.
func (g generator) input(schema jsontext.Value) string {
	oneOfThe := func(keyword string) jsontext.Value {
		options := slices.Collect(rawjson.Elements(rawjson.At(schema, keyword)))
		if options == nil {
			return rawjson.At(schema, keyword)
		}
		return options[g.IntN(len(options))]
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if branch := oneOfThe(keyword); branch != nil && !g.oneIn(3) {
			return g.input(branch)
		}
	}
	if allowed := oneOfThe("enum"); allowed != nil && g.oneIn(2) {
		return string(allowed)
	}
	switch typ := rawjson.String(oneOfThe("type")); {
	case samples[typ] == nil || g.oneIn(8):
		return g.anything()
	case typ == "array" && !g.oneIn(4):
		return g.list(0, func() string { return g.input(rawjson.At(schema, "items")) })
	case typ == "object" && !g.oneIn(8):
		members := map[string]string{}
		if g.oneIn(3) {
			members[g.pick(names)] = g.input(rawjson.At(schema, "additionalProperties"))
		}
		for _, property := range rawjson.Members(rawjson.At(schema, "properties")) {
			if !g.oneIn(4) {
				members[property.Name] = g.input(property.Value)
			}
		}
		return object(members)
	default:
		return g.pick(samples[typ])
	}
}

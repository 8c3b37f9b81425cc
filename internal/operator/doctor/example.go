package doctor

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest/routing"
)

// handler is one method of one route. Rules judge calls, not patterns, so it has an example.
type handler struct {
	method, template, example string
	// args holds the schema of each parameter that the handler declares.
	args rawjson.Object
}

func handlersOf(m *ceilingmap.Map, index jsontext.Value) []handler {
	var handlers []handler
	for _, route := range rawjson.Members(rawjson.At(index, "routes")) {
		for _, method := range rawjson.Strings(rawjson.At(route.Value, "methods")) {
			h := handler{method: method, template: routing.Template(route.Name)}
			for endpoint := range rawjson.Elements(rawjson.At(route.Value, "endpoints")) {
				if slices.Contains(rawjson.Strings(rawjson.At(endpoint, "methods")), method) {
					h.args = rawjson.Members(rawjson.At(endpoint, "args"))
				}
			}
			// An earlier route may take the first example for itself.
			for _, filler := range "1a_" {
				h.example = exampleOf(route.Name, filler)
				if match := m.Index.Find(method, h.example); match != nil && match.Template == h.template {
					break
				}
			}
			handlers = append(handlers, h)
		}
	}
	return handlers
}

func (h handler) metaKeys() rawjson.Object {
	return rawjson.Members(rawjson.At(h.args.Get("meta"), "properties"))
}

// exampleOf returns a route that the pattern matches, or its template if Go cannot read it.
func exampleOf(pattern string, filler rune) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return routing.Template(pattern)
	}
	return example(parsed, filler)
}

func example(re *syntax.Regexp, filler rune) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return string(filler)
	case syntax.OpCharClass:
		return memberOf(re.Rune, filler)
	case syntax.OpCapture, syntax.OpAlternate, syntax.OpStar, syntax.OpPlus:
		return example(re.Sub[0], filler)
	case syntax.OpRepeat:
		return strings.Repeat(example(re.Sub[0], filler), re.Min)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range re.Sub {
			text.WriteString(example(part, filler))
		}
		return text.String()
	}
	return ""
}

// memberOf picks from a class, which is pairs of first and last.
func memberOf(class []rune, filler rune) string {
	for _, r := range []rune{filler, '1', 'a'} {
		for i := 0; i < len(class); i += 2 {
			if class[i] <= r && r <= class[i+1] {
				return string(r)
			}
		}
	}
	return string(class[:min(len(class), 1)])
}

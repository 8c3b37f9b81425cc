package schema

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzAVerdictDependsOnMeaningAlone(f *testing.F) {
	f.Add(`{"type":"object","required":["a"],"properties":{"a":{"type":["integer","array"],"items":{"type":"string","pattern":"^a+$"}}}}`, `{"a":"a,b"}`)
	f.Add(`{"oneOf":[{"type":"number","multipleOf":0.1},{"type":"string","format":"date-time","enum":["1"]}]}`, `"1e400"`)
	f.Add(`{"type":"array","uniqueItems":true,"maxItems":2,"default":[1,1]}`, `null`)
	f.Fuzz(func(t *testing.T, schemaText, inputText string) {
		schema, input := jsontext.Value(schemaText), jsontext.Value(inputText)
		if schema.Compact() != nil || input.Compact() != nil {
			return
		}
		var cache Cache
		first := cache.Check(schema, input)
		if first != nil && (!strings.HasPrefix(first.Path, "input") || first.Problem == "") {
			t.Errorf("the fault %+v names no place or no problem", first)
		}
		cache.TypedFields(schema, input)
		cached := cache.Check(schema, input)
		if schema.Indent() != nil || input.Indent() != nil {
			return
		}
		if indented := cache.Check(schema, input); (cached == nil) != (first == nil) || (indented == nil) != (first == nil) {
			t.Errorf("first %v, then %v, and with white space %v", first, cached, indented)
		}
	})
}

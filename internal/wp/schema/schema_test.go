package schema

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func describe(fault *Fault) string {
	if fault == nil {
		return ""
	}
	return fault.Path + ": " + fault.Problem
}

func repeated(element string, count int) string {
	return "[" + strings.Repeat(element+",", count-1) + element + "]"
}

func nestedOneOf(depth int) string {
	if depth == 0 {
		return `{"type":"string"}`
	}
	return `{"oneOf":` + repeated(nestedOneOf(depth-1), 2) + `}`
}

func TestWhatCannotBeJudgedIsLeftToTheSite(t *testing.T) {
	var cache Cache
	for name, row := range map[string]struct{ schema, input string }{
		"no schema":        {``, `1`},
		"empty schema":     {`[]`, `{"a":1}`},
		"cut schema":       {`{"type":"string"`, `1`},
		"cut input":        {`{"type":"string"}`, `{"a":`},
		"unknown type":     {`{"type":["text","null"]}`, `1`},
		"broken keyword":   {`{"type":"string","minLength":[]}`, `1`},
		"look-ahead":       {`{"type":"string","pattern":"^(?!a)"}`, `"a"`},
		"large schema":     {`{"type":"string","title":"` + strings.Repeat("a", maxSchemaBytes) + `"}`, `1`},
		"deep schema":      {strings.Repeat(`{"anyOf":[`, maxDepth+1) + `{"type":"string"}` + strings.Repeat(`]}`, maxDepth+1), `1`},
		"too many items":   {`{"type":"array","items":{"type":"null"},"maxItems":1}`, repeated("null", maxWork/stepWork)},
		"too many choices": {nestedOneOf(10), repeated("1", 10_000)},
		"slow pattern":     {`{"type":"string","pattern":"a{1000}b"}`, `"` + strings.Repeat("a", 10_000) + `"`},
	} {
		if fault := cache.Check(jsontext.Value(row.schema), jsontext.Value(row.input)); fault != nil {
			t.Errorf("%s: refused: %v", name, *fault)
		}
	}
}

func TestALongNameIsCutInThePath(t *testing.T) {
	input := `{"` + strings.Repeat("é", 10_000) + `":1}`
	got := describe(new(Cache).Check(jsontext.Value(`{"type":"object","additionalProperties":false}`), jsontext.Value(input)))
	if want := `input["` + strings.Repeat("é", maxQuoted) + `"]: There is no such property.`; got != want {
		t.Errorf("got %.300s", got)
	}
}

func TestTheCacheStaysBoundedAndRightUnderConcurrentUse(t *testing.T) {
	const workers, schemas, size = 4, 20, maxCacheWeight / 16
	var cache Cache
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for i := 1; i <= schemas; i++ {
				schema := fmt.Appendf(nil, `{"type":"integer","minimum":%d,"title":"%*s"}`, i, size, "")
				if got, want := describe(cache.Check(schema, jsontext.Value("0"))), fmt.Sprintf("input: It must be at least %d.", i); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
	}
	group.Wait()
	if held := len(cache.nodes) * size; held == 0 || held > maxCacheWeight {
		t.Errorf("the cache holds %d bytes of schemas", held)
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, row := range []struct{ name, schema, input string }{
		{"ordinary", `{"type":"object","required":["title"],"properties":{"title":{"type":"string"},"id":{"type":"integer"}}}`, `{"title":"Hello","id":7}`},
		{"million items", `{"type":"array","items":{"type":"integer"}}`, repeated("1", 1_000_000)},
		{"nested oneOf", `{"type":"array","items":{"anyOf":[` + nestedOneOf(14) + `,{}]}}`, repeated("1", 10_000)},
		{"slow pattern", `{"type":"string","pattern":"[ab]{1000}c"}`, `"` + strings.Repeat("a", 8000) + `"`},
		{"long digits", `{"anyOf":` + repeated(`{"type":["integer","number"]}`, 100) + `}`, `"` + strings.Repeat("1", 1<<20) + `e"`},
	} {
		b.Run(row.name, func(b *testing.B) {
			var cache Cache
			schema, input := jsontext.Value(row.schema), jsontext.Value(row.input)
			for b.Loop() {
				_ = cache.Check(schema, input)
			}
		})
	}
}

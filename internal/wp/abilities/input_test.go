package abilities

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/wp/schema"
	"wp-agent-gateway/wprest"
)

func TestInputTravelsInTheQueryOnlyWhereItKeepsItsMeaning(t *testing.T) {
	// want is the input as it is sent, or the path of the field for which it is refused.
	for _, row := range []struct{ schema, input, want string }{
		{`{}`, `null`, ``},
		{`{}`, `{"a":["x","y"]}`, `{"a":["x","y"]}`},
		{`{"type":"integer"}`, `7`, `"7"`},
		{`{"type":["integer","null"]}`, `7`, `"7"`},
		{`{"type":"object"}`, `{}`, `""`},
		{`{"type":"object","properties":{"a":{"type":"array","items":{"type":"boolean"}}}}`, `{"a":[true,false]}`, `{"a":["1","0"]}`},
		{`{"type":"object","additionalProperties":{"type":"number"}}`, `{"a":1.5}`, `{"a":"1.5"}`},
		{`{"type":"object","patternProperties":{"^a":{"type":"number"}}}`, `{"a":1.5}`, `{"a":"1.5"}`},
		{`{"type":["integer","string"]}`, `7`, `"7"`},
		{`{"anyOf":[{"type":"integer"},{"type":"string"}]}`, `7`, `"7"`},
		{`{"type":["string","integer"]}`, `7`, "input"},
		{`{"oneOf":[{"type":"integer"},{"type":"string"}]}`, `7`, "input"},
		{`{"type":["integer","boolean"]}`, `true`, "input"},
		{`{"type":["array","string"]}`, `[]`, "input"},
		{`{"properties":{"a":{"type":"integer"}}}`, `{"a":7}`, "input.a"},
		{`{"type":"int"}`, `7`, "input"},
		{`{"type":"string"}`, `7`, "input"},
		{`{}`, `{"a":["x",true]}`, "input.a[1]"},
		{`{}`, `{"b":"x","a":null}`, "input.a"},
		{`{}`, `{"a":[]}`, "input.a"},
		{`{}`, `{"a":{"a]":"x"}}`, "input.a"},
		{`{}`, `{"":"x"}`, "input"},
	} {
		call := &wprest.Call{Params: wprest.Params{"input": jsontext.Value(row.input)}}
		_, err := InputInQuery(call, new(schema.Cache), jsontext.Value(row.schema), true)
		got := string(call.Params["input"])
		if fault, ok := errors.AsType[*schema.Fault](err); ok {
			got = fault.Path
		}
		if got != row.want {
			t.Errorf("%s under %s: got %s, %v; want %s", row.input, row.schema, got, err, row.want)
		}
	}
}

// As pairs, this would be the long key twenty thousand times over.
func TestALongNameOverALongListIsNoInput(t *testing.T) {
	input := `{"` + strings.Repeat("k", 40_000) + `":[` + strings.Repeat(`"",`, 20_000) + `""]}`
	call := &wprest.Call{Params: wprest.Params{"input": jsontext.Value(input)}}
	if _, err := InputInQuery(call, new(schema.Cache), nil, true); !errors.Is(err, wprest.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

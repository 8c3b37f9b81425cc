package abilities

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/wprest"
)

func TestInputTravelsInTheQueryOnlyWhereItKeepsItsMeaning(t *testing.T) {
	const refused = "refused"
	for _, row := range []struct{ schema, input, want string }{
		{`{}`, `null`, ``},
		{`{}`, `{"a":["x","y"]}`, `{"a":["x","y"]}`},
		{`{"type":"integer"}`, `7`, `"7"`},
		{`{"type":["integer","null"]}`, `7`, `"7"`},
		{`{"type":"object"}`, `{}`, `""`},
		{`{"properties":{"a":{"items":{"type":"boolean"}}}}`, `{"a":[true,false]}`, `{"a":["1","0"]}`},
		{`{"additionalProperties":{"type":"number"}}`, `{"a":1.5}`, `{"a":"1.5"}`},
		{`{"type":["integer","string"]}`, `7`, refused},
		{`{"type":"string"}`, `7`, refused},
		{`{}`, `{"a":true}`, refused},
		{`{}`, `{"a":null}`, refused},
		{`{}`, `{"a":[]}`, refused},
		{`{}`, `{"a]":"x"}`, refused},
		{`{}`, `{"":"x"}`, refused},
	} {
		call := &wprest.Call{Params: wprest.Params{"input": jsontext.Value(row.input)}}
		err := InputInQuery(call, jsontext.Value(row.schema))
		got := string(call.Params["input"])
		if errors.Is(err, wprest.ErrInvalid) {
			got = refused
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
	if err := InputInQuery(call, nil); !errors.Is(err, wprest.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

package rawjson

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Encode is for the gateway's own types, all of which have a JSON form. The same value gives the same bytes.
func Encode(value any) jsontext.Value {
	body, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return body
}

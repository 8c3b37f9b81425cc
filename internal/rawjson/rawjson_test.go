package rawjson

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func rebuild(v jsontext.Value) jsontext.Value {
	switch v.Kind() {
	case '{':
		object := Members(v)
		for i := range object {
			object[i].Value = rebuild(object[i].Value)
		}
		return object.Value()
	case '[':
		var values []jsontext.Value
		for element := range Elements(v) {
			values = append(values, rebuild(element))
		}
		return Array(values)
	case '"':
		return Quote(String(bytes.TrimSpace(v)))
	}
	return v
}

func FuzzTakingApartAndJoiningKeepsTheValue(f *testing.F) {
	for _, seed := range []string{
		`{}`, `[]`, ` { "a" : [ 1 , true , null ] , "b":{}} `, `{"a\"":"\\","b":"}]\\\""}`,
		`[[["x"]],{"\u0061":-1.5e3},""]`, `{"n":12345678901234567890123}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		want := jsontext.Value(input).Clone()
		if want.Format() != nil {
			return
		}
		got := rebuild(input).Clone()
		if err := got.Format(); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s came back as %s (%v)", want, got, err)
		}
	})
}

func TestAValueOfAnotherKindCountsAsEmpty(t *testing.T) {
	v := jsontext.Value(`{"meta":[],"id":"7","n":7,"list":["a"]}`)
	if At(v, "meta", "key") != nil || Int(At(v, "id")) != 0 || String(At(v, "n")) != "" || Strings(At(v, "n")) != nil {
		t.Error("a value of the wrong kind was read as something")
	}
	if Int(At(v, "n")) != 7 || Strings(At(v, "list"))[0] != "a" {
		t.Error("a value of the right kind was not read")
	}
}

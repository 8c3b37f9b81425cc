package tools

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/wprest"
)

// maxText bounds, in characters, a text that is shown among others in a list.
const maxText = 500

// pick keeps those of a row's fields, listed as for _fields, that say something.
// One that WordPress gives as raw and rendered becomes a short text.
func pick(row jsontext.Value, fields string) rawjson.Object {
	members := rawjson.Members(row)
	var kept rawjson.Object
	for name := range strings.SplitSeq(fields, ",") {
		value := members.Get(name)
		if name != "meta" && rawjson.At(value, "rendered") != nil { // a custom field may have that name
			value = rawjson.Quote(shorten(textOf(value)))
		}
		if !wprest.IsEmpty(value) {
			kept = append(kept, rawjson.Member{Name: name, Value: value})
		}
	}
	return kept
}

// picking is pick, for a list.
func picking(fields string) func(jsontext.Value) jsontext.Value {
	return func(row jsontext.Value) jsontext.Value { return pick(row, fields).Value() }
}

// with adds a member.
func with(object rawjson.Object, name string, value jsontext.Value) rawjson.Object {
	return append(object, rawjson.Member{Name: name, Value: value})
}

// textOf returns a field as it is stored, or else the words of its rendering.
func textOf(field jsontext.Value) string {
	if raw := rawjson.At(field, "raw"); raw != nil {
		return rawjson.String(raw)
	}
	var words strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(rawjson.String(rawjson.At(field, "rendered"))))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken {
			words.Write(tokens.Text())
		}
	}
	return strings.Join(strings.Fields(words.String()), " ")
}

func shorten(s string) string { return text.Shorten(s, maxText) }

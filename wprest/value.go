package wprest

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// ScalarText returns a string, number or boolean as a query would spell it.
func ScalarText(v jsontext.Value) (string, bool) {
	switch v.Kind() {
	case '"':
		return rawjson.String(v), true
	case '0', 't', 'f':
		return string(v), true
	}
	return "", false
}

// Entries lists an object or an array as PHP holds both: by key.
func Entries(v jsontext.Value) rawjson.Object {
	list := rawjson.Members(v)
	for element := range rawjson.Elements(v) {
		list = append(list, rawjson.Member{Name: strconv.Itoa(len(list)), Value: element})
	}
	return list
}

// MapEntries returns an object or an array with each value changed.
func MapEntries(value jsontext.Value, change func(rawjson.Member) jsontext.Value) jsontext.Value {
	children := Entries(value)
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

// isList is PHP's array_is_list.
func isList(object rawjson.Object) bool {
	for i, member := range object {
		if member.Name != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

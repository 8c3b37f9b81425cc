package wprest

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// DateLayout is how REST writes a date. It names no time zone.
const DateLayout = "2006-01-02T15:04:05"

// IsEmpty is [Params.Empty] for one value.
func IsEmpty(v jsontext.Value) bool {
	switch string(v) {
	case "", "null", `""`, "[]", "{}":
		return true
	}
	return false
}

// IsTrue is [Params.Bool] for one value.
func IsTrue(v jsontext.Value) bool {
	text, _ := ScalarText(v)
	return !IsEmpty(v) && text != "0" && !strings.EqualFold(text, "false")
}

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

// entries lists an object or an array as PHP holds both: by key.
func entries(v jsontext.Value) rawjson.Object {
	list := rawjson.Members(v)
	for element := range rawjson.Elements(v) {
		list = append(list, rawjson.Member{Name: strconv.Itoa(len(list)), Value: element})
	}
	return list
}

// MapEntries returns an object or an array with each value changed.
func MapEntries(value jsontext.Value, change func(rawjson.Member) jsontext.Value) jsontext.Value {
	children := entries(value)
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

// Unpadded drops the leading zeros of a number and leaves other text alone.
func Unpadded(text string) string {
	if !IsDigits(text) {
		return text
	}
	last := len(text) - 1
	return strings.TrimLeft(text[:last], "0") + text[last:]
}

// UnpaddedRoute drops the leading zeros of each number in a route.
func UnpaddedRoute(route string) string {
	segments := strings.Split(route, "/")
	for i, segment := range segments {
		segments[i] = Unpadded(segment)
	}
	return strings.Join(segments, "/")
}

// IsDigits reports whether text is one or more ASCII digits, and nothing else.
func IsDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

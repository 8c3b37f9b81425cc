package change

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/lazy"
	"wp-agent-gateway/wprest"
)

// This file reads a parameter as WordPress stores it. Any spelling that it does not follow is unknown.

// A reader returns the zero Value for a parameter that WordPress passes over.
type reader func(sent jsontext.Value) Value

func same(a, b jsontext.Value) bool {
	if a == nil || b == nil || bytes.Equal(a, b) {
		return bytes.Equal(a, b)
	}
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}

func readString(sent jsontext.Value) Value {
	if sent.Kind() != '"' {
		return unknown("it is not sent as a string")
	}
	return Value{JSON: sent}
}

// readText takes a string, or an object with the member raw.
func readText(sent jsontext.Value) Value {
	if sent.Kind() != '{' {
		return readString(sent)
	}
	if raw := rawjson.At(sent, "raw"); raw != nil && raw.Kind() != 'n' {
		return readString(raw)
	}
	return Value{}
}

func readContent(sent jsontext.Value) Value {
	if value := readText(sent); value.text() != "0" {
		return value
	}
	return unknown("PHP may take it for empty")
}

// phpSpace is what PHP's trim removes.
const phpSpace = " \t\n\r\x00\v"

func readTrimmed(sent jsontext.Value) Value {
	value := readText(sent)
	if value.JSON == nil {
		return value
	}
	return known(strings.Trim(value.text(), phpSpace))
}

// readTitle follows prepare_item_for_database, which passes over a raw title that PHP calls empty.
func readTitle(sent jsontext.Value) Value {
	if raw := rawjson.At(sent, "raw"); string(raw) == `""` || string(raw) == `"0"` {
		return Value{}
	}
	return readTrimmed(sent)
}

var (
	spaces = lazy.Regexp(`[\r\n\t ]+`)
	// cleaned matches what sanitize_text_field or the escaping of HTML would rewrite.
	cleaned = lazy.Regexp(`[<>\x00-\x08\x0b\x0c\x0e-\x1f]|%[0-9a-fA-F]{2}`)
)

// readLine follows sanitize_text_field.
func readLine(sent jsontext.Value) Value {
	text := rawjson.String(sent)
	if sent.Kind() != '"' || cleaned().MatchString(text) {
		return unknown("WordPress cleans it in a way that the gateway cannot follow, so send plain text")
	}
	return known(strings.Trim(spaces().ReplaceAllString(text, " "), " "))
}

// readName is readLine for a text that is then escaped as HTML.
func readName(sent jsontext.Value) Value {
	value := readLine(sent)
	text := strings.ReplaceAll(value.text(), " & ", " &amp; ")
	switch {
	case value.JSON == nil:
		return value
	case strings.Count(text, "&") != strings.Count(text, "&amp;") || strings.Contains(text, `\`):
		return unknown("WordPress escapes it in a way that the gateway cannot follow, so send plain text")
	}
	return known(text)
}

var plainInteger = lazy.Regexp(`^-?\d{1,15}$`)

func integer(sent jsontext.Value) (int64, bool) {
	text, _ := wprest.ScalarText(sent)
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && plainInteger().MatchString(text)
}

func readInt(sent jsontext.Value) Value {
	if n, ok := integer(sent); ok {
		return known(n)
	}
	return unknown("it is not sent as plain digits")
}

// readID does not follow a negative id, which some of WordPress refuses and some takes without its sign.
func readID(sent jsontext.Value) Value {
	if n, _ := integer(sent); n < 0 {
		return unknown("it is not sent as plain digits")
	}
	return readInt(sent)
}

// readBool follows rest_is_boolean.
func readBool(sent jsontext.Value) Value {
	text, _ := wprest.ScalarText(sent)
	if !slices.Contains([]string{"true", "false", "1", "0"}, strings.ToLower(text)) {
		return unknown("it is not sent as true or false")
	}
	return known(wprest.IsTrue(sent))
}

func list(sent jsontext.Value) (entries []string, ok bool) {
	return wprest.Params{"": sent}.List(""), sent.Kind() == '[' || sent.Kind() == '"' || sent.Kind() == '0'
}

// readIDs returns a set of terms in ascending order, since WordPress keeps no order.
func readIDs(sent jsontext.Value) Value {
	entries, ok := list(sent)
	ids := []int64{}
	for _, entry := range entries {
		id, plain := integer(rawjson.Quote(entry))
		if ok = ok && plain && id >= 0; id != 0 {
			ids = append(ids, id)
		}
	}
	if !ok {
		return unknown("it is not sent as a list of plain ids")
	}
	slices.Sort(ids)
	return known(slices.Compact(ids))
}

func idsIn(value jsontext.Value) (ids []int64) {
	for element := range rawjson.Elements(value) {
		ids = append(ids, rawjson.Int(element))
	}
	return ids
}

var (
	plainWords = lazy.Regexp(`^[\w -]{0,190}$`)
	dashes     = lazy.Regexp(`[ -]+`)
)

// readSlug follows sanitize_title, for letters of ASCII.
func readSlug(sent jsontext.Value) Value {
	text := rawjson.String(sent)
	if sent.Kind() != '"' || !plainWords().MatchString(text) {
		return unknown("WordPress rewrites it, so send only small letters, digits and hyphens")
	}
	return known(strings.Trim(dashes().ReplaceAllString(strings.ToLower(text), "-"), "-"))
}

func readRoles(sent jsontext.Value) Value {
	roles, ok := list(sent)
	if !ok || len(roles) == 0 || slices.ContainsFunc(roles, func(role string) bool { return !fieldName().MatchString(role) }) {
		return unknown("it is not sent as a list of roles")
	}
	return known(roles)
}

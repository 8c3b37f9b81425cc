package schema

import (
	"errors"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

const (
	phpSpace = " \t\n\r\v\f"
	// From here on PHP's integers are more exact than a float64.
	maxExact = 1 << 53
)

// is holds the checks of rest_get_best_type_for_value, and returns nil for a type that WordPress lacks.
func is(typ string) func(jsontext.Value) bool {
	switch typ {
	case "array":
		return isList
	case "object":
		return func(v jsontext.Value) bool { return isPHPArray(v) || isEmptyString(v) }
	case "integer":
		return func(v jsontext.Value) bool { n, ok := number(v); return ok && n == math.Floor(n) }
	case "number":
		return func(v jsontext.Value) bool { _, ok := number(v); return ok }
	case "boolean":
		return func(v jsontext.Value) bool { _, ok := boolean(v); return ok }
	case "string":
		return func(v jsontext.Value) bool { return v.Kind() == '"' }
	case "null":
		return func(v jsontext.Value) bool { return v.Kind() == 'n' }
	}
	return nil
}

func isSet(v jsontext.Value) bool         { return len(v) > 0 && v.Kind() != 'n' }
func isPHPArray(v jsontext.Value) bool    { return v.Kind() == '{' || v.Kind() == '[' }
func isEmptyString(v jsontext.Value) bool { return string(v) == `""` }

// isMinusZero finds the one number that is not sure to reach PHP as either an integer or a float.
func isMinusZero(v jsontext.Value) bool { return string(v) == "-0" }

// isFloat tells whether json_decode makes a float of v, or may.
func isFloat(v jsontext.Value) bool {
	return v.Kind() == '0' && (len(v) > 18 || isMinusZero(v) || strings.ContainsAny(string(v), ".eE"))
}

// isList is rest_is_array: any scalar, or an array whose keys PHP takes for integers.
func isList(v jsontext.Value) bool {
	for _, member := range rawjson.Members(v) {
		if n, err := strconv.ParseInt(member.Name, 10, 64); err != nil || strconv.FormatInt(n, 10) != member.Name {
			return false
		}
	}
	return isSet(v)
}

// truthy is the opposite of PHP's empty.
func truthy(v jsontext.Value) bool {
	switch v.Kind() {
	case '0':
		n, _ := number(v)
		return n != 0
	case '"':
		return !isEmptyString(v) && rawjson.String(v) != "0"
	}
	for range entries(v) {
		return true
	}
	return rawjson.True(v)
}

// number is PHP's is_numeric, with the value.
func number(v jsontext.Value) (float64, bool) {
	text := string(v)
	if v.Kind() != '0' {
		text = strings.Trim(rawjson.String(v), phpSpace)
	}
	if strings.Trim(text, "0123456789+-.eE") != "" { // ParseFloat also knows hexadecimal, Inf and NaN
		return 0, false
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil || errors.Is(err, strconv.ErrRange) // out of range is infinite, as in PHP
}

// boolean is rest_is_boolean, with the value.
func boolean(v jsontext.Value) (value, ok bool) {
	text := string(v)
	if v.Kind() == '"' {
		text = strings.ToLower(rawjson.String(v))
	}
	value = text == "true" || text == "1"
	return value, value || text == "false" || text == "0"
}

// entries yields the keys and values of an object or an array, which are one thing in PHP.
func entries(v jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		for _, member := range rawjson.Members(v) {
			if !yield(member.Name, member.Value) {
				return
			}
		}
		index := 0
		for element := range rawjson.Elements(v) {
			if !yield(strconv.Itoa(index), element) {
				return
			}
			index++
		}
	}
}

// items is rest_sanitize_array: a scalar is a list separated by commas or spaces.
func items(v jsontext.Value) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		var text string
		switch v.Kind() {
		case '"':
			text = rawjson.String(v)
		case '0':
			text = string(v)
		case 't':
			text = "1"
		}
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(phpSpace+",", r) }) {
			if !yield(rawjson.Quote(word)) {
				return
			}
		}
		for _, item := range entries(v) {
			if !yield(item) {
				return
			}
		}
	}
}

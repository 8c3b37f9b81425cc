package schema

import (
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// checkNumber is rest_validate_number_value_from_schema.
func checkNumber(n *node, v jsontext.Value) verdict {
	value, _ := number(v)
	switch b := n.bounds; {
	case n.multipleOf != 0 && math.Mod(value, n.multipleOf) != 0:
		return refuse("It must be a multiple of %s.", decimal(n.multipleOf))
	case math.Abs(value) >= maxExact && (value == b.min || value == b.max):
		return unsure()
	case b.excludeMin && value <= b.min:
		return refuse("It must be greater than %s.", decimal(b.min))
	case value < b.min:
		return refuse("It must be at least %s.", decimal(b.min))
	case b.excludeMax && value >= b.max:
		return refuse("It must be less than %s.", decimal(b.max))
	case value > b.max:
		return refuse("It must be at most %s.", decimal(b.max))
	}
	return verdict{}
}

func checkCount(allowed span, count int, things string) verdict {
	switch {
	case float64(count) < allowed.min:
		return refuse("It has too few %s: the minimum is %s.", things, decimal(allowed.min))
	case float64(count) > allowed.max:
		return refuse("It has too many %s: the maximum is %s.", things, decimal(allowed.max))
	}
	return verdict{}
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// text is rest_validate_string_value_from_schema.
func (w *walk) text(n *node, value string) verdict {
	result := checkCount(n.length, utf8.RuneCountInString(value), "characters")
	if result.refused() || n.pattern == nil {
		return result
	}
	matched, sure := w.match(n.pattern, value)
	if sure && !matched {
		return refuse("It must match the pattern %s.", n.pattern.shown)
	}
	return verdict{unsure: !sure}
}

func checkFormat(n *node, v jsontext.Value, typ string) verdict {
	format, checked := formats[n.format]
	if !checked || typ != "string" && typ != "" {
		return verdict{}
	}
	if v.Kind() == '"' && len(v) <= maxFormatBytes && !format.shape.MatchString(rawjson.String(v)) {
		return refuse("It must be %s.", format.name)
	}
	return unsure()
}

// checkEnum is rest_validate_enum, which compares the value as rest_sanitize_value_from_schema leaves it.
func checkEnum(n *node, v jsontext.Value, typ string) verdict {
	if len(n.enum) == 0 {
		return verdict{}
	}
	value, known := sanitized(n, v, typ)
	if !known {
		return unsure()
	}
	if n.enum[value] {
		return verdict{}
	}
	return refuse("It must be one of: %s.", n.enumText)
}

// sanitized returns the value in the form that scalar gives, unless WordPress may rewrite it.
func sanitized(n *node, v jsontext.Value, typ string) (value any, known bool) {
	_, checked := formats[n.format]
	rewritten := checked || n.format == "uri" || n.format == "text-field" || n.format == "textarea-field"
	switch {
	case n.anyOf != nil || n.oneOf != nil || typ == "array" || typ == "object" || isPHPArray(v):
		return nil, false
	case typ == "boolean":
		return boolean(v)
	case typ == "integer" || typ == "number" || v.Kind() == '0' && !rewritten:
		amount, _ := number(v)
		return amount, math.Abs(amount) < maxExact
	}
	return scalar(v), !rewritten
}

// scalar returns a Go value for which == is rest_are_values_equal.
func scalar(v jsontext.Value) any {
	switch v.Kind() {
	case '"':
		return rawjson.String(v)
	case '0':
		amount, _ := number(v)
		return amount
	case 't', 'f':
		return rawjson.True(v)
	}
	return v.Kind()
}

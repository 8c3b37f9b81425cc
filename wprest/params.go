package wprest

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// Params holds a call's parameters as compact JSON, so that {}, [], null and
// big numbers keep their meaning. A value from a query or a form is a string,
// or an array or object of them.
type Params map[string]jsontext.Value

// ParamsOf returns the members of a JSON object as parameters. Any other value has none.
func ParamsOf(object jsontext.Value) Params {
	params := Params{}
	for _, member := range rawjson.Members(object) {
		params[member.Name] = member.Value
	}
	return params
}

// Texts builds parameters from pairs of name and value. The name "a.b" is the member b of a.
func Texts(pairs ...string) Params {
	params := Params{}
	for pair := range slices.Chunk(pairs, 2) {
		name, member, nested := strings.Cut(pair[0], ".")
		value := rawjson.Quote(pair[1])
		if nested {
			value = append(rawjson.Members(params[name]), rawjson.Member{Name: member, Value: value}).Value()
		}
		params[name] = value
	}
	return params
}

// Has reports whether the parameter was sent, even as null.
func (p Params) Has(name string) bool { return p[name] != nil }

// Text returns a string, number or boolean as a query would spell it.
func (p Params) Text(name string) (string, bool) { return ScalarText(p[name]) }

// Empty reports whether the parameter is absent, null, "" or an empty list.
func (p Params) Empty(name string) bool { return IsEmpty(p[name]) }

// Int reads a parameter written as plain digits. WordPress accepts more, such
// as 0.8e1, so a rule must take ok == false for the worst case.
func (p Params) Int(name string) (n int64, ok bool) {
	text, _ := p.Text(name)
	// Clients that have only floats write 1 as 1.0, which rest_is_integer takes.
	if whole, fraction, found := strings.Cut(text, "."); found && strings.Trim(fraction, "0") == "" {
		text = whole
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && IsDigits(text)
}

// Bool reads a parameter as rest_sanitize_boolean does: whatever is not plainly
// false is true.
func (p Params) Bool(name string) bool { return IsTrue(p[name]) }

// List reads an array, or a string as wp_parse_list splits it. An element that
// is not a scalar comes back as its JSON.
func (p Params) List(name string) []string {
	value := p[name]
	if text, ok := ScalarText(value); ok {
		return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(", \t\n\v\f\r", r) })
	}
	var list []string
	for _, member := range entries(value) {
		text, ok := ScalarText(member.Value)
		if !ok {
			text = string(member.Value)
		}
		list = append(list, text)
	}
	return list
}

// Members returns the parameters in the order of their names.
func (p Params) Members() rawjson.Object {
	object := make(rawjson.Object, 0, len(p))
	for _, name := range slices.Sorted(maps.Keys(p)) {
		object = append(object, rawjson.Member{Name: name, Value: p[name]})
	}
	return object
}

// Object returns the parameters as one JSON object, in the order of their names.
func (p Params) Object() jsontext.Value { return p.Members().Value() }

// merge adds the parameters of another source, which may repeat but not contradict.
func (p Params) merge(other Params, where string) error {
	for name, value := range other {
		if earlier, ok := p[name]; ok && !sameValue(earlier, value) {
			return Refuse(ErrAmbiguous, "The parameter %.80q has different values in %s. Send it once.", name, where)
		}
		p[name] = value
	}
	return nil
}

func objectParams(value jsontext.Value, what string) (Params, error) {
	// PHP clients write [] for no parameters.
	if text := string(value); value.Kind() != '{' && text != "[]" && text != "null" && text != "" {
		return nil, Refuse(ErrInvalid, "%s must be an object of parameters.", what)
	}
	return ParamsOf(value), nil
}

// sameValue compares across sources, where 4 and "4" are one value.
func sameValue(a, b jsontext.Value) bool {
	if bytes.Equal(a, b) {
		return true
	}
	textA, scalarA := ScalarText(a)
	textB, scalarB := ScalarText(b)
	if scalarA || scalarB {
		return scalarA && scalarB && textA == textB
	}
	entriesA, entriesB := entries(a), entries(b)
	if len(entriesA) == 0 || len(entriesA) != len(entriesB) {
		return false
	}
	for i, entry := range entriesA {
		if entry.Name != entriesB[i].Name || !sameValue(entry.Value, entriesB[i].Value) {
			return false
		}
	}
	return true
}

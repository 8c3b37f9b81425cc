// Package rawjson walks JSON one level at a time and leaves the rest as bytes,
// so that a reply can be judged and trimmed without being decoded.
//
// Its input must be valid JSON, which callers check once where it enters.
// A value of another kind than a function expects counts as empty, which
// suits PHP: it writes [] for an empty object.
package rawjson

import (
	"bytes"
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is one name and value of an object.
type Member struct {
	Name  string
	Value jsontext.Value
}

// Object is an object's members, in their order.
type Object []Member

// Members returns the members of an object.
func Members(v jsontext.Value) Object {
	if v.Kind() != '{' {
		return nil
	}
	object, _ := objectAt(v, 0)
	return object
}

// objectAt also returns the offset just past the object. All the names share one allocation.
func objectAt(v []byte, at int) (Object, int) {
	spans, names := make([]span, 0, 32), make([]byte, 0, 320)
	for at = inside(v, at); v[at] != '}'; {
		member := memberAt(v, at)
		quoted := v[member.name:member.nameEnd]
		member.name = len(names)
		names = appendText(names, quoted)
		member.nameEnd = len(names)
		spans = append(spans, member)
		at = skipFiller(v, member.end)
	}
	object, text := make(Object, len(spans)), string(names)
	for i, member := range spans {
		object[i] = Member{text[member.name:member.nameEnd], v[member.value:member.end:member.end]}
	}
	return object, at + 1
}

// objectLike is objectAt for an object that may start with the same names as another, as a list's rows do.
func objectLike(v []byte, start int, other Object) (Object, int) {
	object, at := make(Object, 0, len(other)), inside(v, start)
	for v[at] != '}' {
		member := memberAt(v, at)
		name := v[member.name+1 : member.nameEnd-1]
		if len(object) == len(other) || string(name) != other[len(object)].Name || bytes.IndexByte(name, '\\') >= 0 {
			return objectAt(v, start)
		}
		object = append(object, Member{other[len(object)].Name, v[member.value:member.end:member.end]})
		at = skipFiller(v, member.end)
	}
	return object, at + 1
}

// All yields the name and the value of each member of an object.
func All(v jsontext.Value) iter.Seq2[[]byte, jsontext.Value] {
	return func(yield func([]byte, jsontext.Value) bool) {
		if v.Kind() != '{' {
			return
		}
		for at := inside(v, 0); v[at] != '}'; {
			member := memberAt(v, at)
			if !yield(textOf(v[member.name:member.nameEnd]), v[member.value:member.end:member.end]) {
				return
			}
			at = skipFiller(v, member.end)
		}
	}
}

// Elements yields the elements of an array.
func Elements(v jsontext.Value) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		if v.Kind() != '[' {
			return
		}
		for at := inside(v, 0); v[at] != ']'; {
			end := skipValue(v, at)
			if !yield(v[at:end:end]) {
				return
			}
			at = skipFiller(v, end)
		}
	}
}

// Row is a value, with its members if it is an object.
type Row struct {
	Value   jsontext.Value
	Members Object
	// Outline is nil unless the row comes from one.
	Outline *Outline
}

// Rows is Elements and the Members of each, in one pass over the bytes.
func Rows(v jsontext.Value) []Row {
	if v.Kind() != '[' {
		return nil
	}
	var rows []Row
	var last Object
	for at := inside(v, 0); v[at] != ']'; {
		var members Object
		var end int
		if v[at] == '{' {
			members, end = objectLike(v, at, last)
			last = members
		} else {
			end = skipValue(v, at)
		}
		rows = append(rows, Row{Value: v[at:end:end], Members: members})
		at = skipFiller(v, end)
	}
	return rows
}

// At follows member names down from v. It returns nil where one is missing.
func At(v jsontext.Value, names ...string) jsontext.Value {
	for _, name := range names {
		_, v, _ = Cut(v, name)
	}
	return v
}

// Cut returns the value of a member, or nil, and the bytes of the object around it.
func Cut(v jsontext.Value, name string) (before []byte, value jsontext.Value, after []byte) {
	if v.Kind() != '{' {
		return v, nil, nil
	}
	for at := inside(v, 0); v[at] != '}'; {
		member := memberAt(v, at)
		if string(textOf(v[member.name:member.nameEnd])) == name {
			return v[:member.value:member.value], v[member.value:member.end:member.end], v[member.end:]
		}
		at = skipFiller(v, member.end)
	}
	return v, nil, nil
}

// Get returns the value of a member, or nil.
func (o Object) Get(name string) jsontext.Value {
	for _, member := range o {
		if member.Name == name {
			return member.Value
		}
	}
	return nil
}

// Replace gives a member a new value, if the object has that member.
func (o Object) Replace(name string, value jsontext.Value) {
	for i := range o {
		if o[i].Name == name {
			o[i].Value = value
		}
	}
}

// Without removes members, reusing the object's memory.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(o, func(m Member) bool { return slices.Contains(names, m.Name) })
}

// Value joins the members again.
func (o Object) Value() jsontext.Value {
	size := 2
	for _, member := range o {
		size += len(member.Name) + len(member.Value) + 4
	}
	return o.AppendTo(make([]byte, 0, size))
}

// AppendTo appends what Value returns.
func (o Object) AppendTo(out []byte) []byte {
	out = append(out, '{')
	for _, member := range o {
		out = append(append(AppendQuote(AppendComma(out), member.Name), ':'), member.Value...)
	}
	return append(out, '}')
}

// AppendComma readies an object or an array that is being written for its next entry.
func AppendComma(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}

// Array joins values into an array.
func Array(values []jsontext.Value) jsontext.Value {
	size := 2
	for _, value := range values {
		size += len(value) + 1
	}
	out := append(make([]byte, 0, size), '[')
	for _, value := range values {
		out = append(AppendComma(out), value...)
	}
	return append(out, ']')
}

// Strings returns the texts of an array's elements.
func Strings(v jsontext.Value) []string {
	texts := make([]string, 0, 8) // on the stack
	for element := range Elements(v) {
		texts = append(texts, String(element))
	}
	return append([]string(nil), texts...)
}

// Int returns an integer, and 0 for anything else.
func Int(v jsontext.Value) int64 {
	if v.Kind() != '0' {
		return 0
	}
	n, err := strconv.ParseInt(string(v), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// True reports whether v is the literal true.
func True(v jsontext.Value) bool { return string(v) == "true" }

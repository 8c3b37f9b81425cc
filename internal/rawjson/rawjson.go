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
	object := make(Object, 0, 8)
	for at := skipFiller(v, bytes.IndexByte(v, '{')+1); v[at] != '}'; {
		nameEnd := skipValue(v, at)
		start := skipFiller(v, nameEnd)
		end := skipValue(v, start)
		object = append(object, Member{String(v[at:nameEnd]), v[start:end:end]})
		at = skipFiller(v, end)
	}
	return object
}

// Elements yields the elements of an array.
func Elements(v jsontext.Value) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		if v.Kind() != '[' {
			return
		}
		for at := skipFiller(v, bytes.IndexByte(v, '[')+1); v[at] != ']'; {
			end := skipValue(v, at)
			if !yield(v[at:end:end]) {
				return
			}
			at = skipFiller(v, end)
		}
	}
}

// At follows member names down from v. It returns nil where one is missing.
func At(v jsontext.Value, names ...string) jsontext.Value {
	for _, name := range names {
		v = Members(v).Get(name)
	}
	return v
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
	out := append(make([]byte, 0, size), '{')
	for i, member := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, member.Name)
		out = append(append(out, ':'), member.Value...)
	}
	return append(out, '}')
}

// Array joins values into an array.
func Array(values []jsontext.Value) jsontext.Value {
	size := 2
	for _, value := range values {
		size += len(value) + 1
	}
	out := append(make([]byte, 0, size), '[')
	for i, value := range values {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, value...)
	}
	return append(out, ']')
}

// Quote returns text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func Quote(text string) jsontext.Value {
	out, _ := jsontext.AppendQuote(nil, text)
	return out
}

// String returns the text of a string, and "" for anything else.
func String(v jsontext.Value) string {
	if len(v) < 2 || v[0] != '"' {
		return ""
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, v)
	return string(text)
}

// Strings returns the texts of an array's elements.
func Strings(v jsontext.Value) []string {
	var texts []string
	for element := range Elements(v) {
		texts = append(texts, String(element))
	}
	return texts
}

// Int returns an integer, and 0 for anything else.
func Int(v jsontext.Value) int64 {
	n, err := strconv.ParseInt(string(v), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// True reports whether v is the literal true.
func True(v jsontext.Value) bool { return string(v) == "true" }

func isFiller(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func skipFiller(v []byte, at int) int {
	for isFiller(v[at]) {
		at++
	}
	return at
}

// skipValue returns the offset just past the value that starts at v[at].
func skipValue(v []byte, at int) int {
	switch v[at] {
	case '"':
		return skipString(v, at)
	case '{', '[':
		for depth := 0; ; at++ {
			switch v[at] {
			case '"':
				at = skipString(v, at) - 1
			case '{', '[':
				depth++
			case '}', ']':
				if depth--; depth == 0 {
					return at + 1
				}
			}
		}
	}
	for !isFiller(v[at]) && v[at] != '}' && v[at] != ']' {
		at++
	}
	return at
}

func skipString(v []byte, at int) int {
	for {
		at += 1 + bytes.IndexByte(v[at+1:], '"')
		escapes := 0
		for v[at-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at + 1
		}
	}
}

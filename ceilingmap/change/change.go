// Package change describes the object of a call as it is, and as WordPress would leave it.
//
// Each field is worked out when it is asked for. One that cannot be known says why, and is never guessed.
// The package does no I/O: a field that takes a look-up says so, and is asked for again afterwards.
package change

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Value is one field of an object. The zero value is a field that the object lacks.
type Value struct {
	// JSON is the value. Members stands in for it if only some of its members may be known.
	JSON    jsontext.Value
	Members *Object
	// Unknown says why the value cannot be known, as a clause.
	Unknown string
	// LookUp is set if the site can tell. It notes the question, which the session then asks.
	LookUp func()
	// Asked is what the call asks for, where WordPress may store something else by itself.
	Asked jsontext.Value
	// Terms are the ids that the call gives a post, while it is unknown whether each of them exists.
	Terms jsontext.Value
}

func known(value any) Value { return Value{JSON: rawjson.Encode(value)} }

func unknown(format string, args ...any) Value { return Value{Unknown: fmt.Sprintf(format, args...)} }

func (v Value) asked(value jsontext.Value) Value {
	v.Asked = value
	return v
}

// IsAbsent reports whether the object is known to lack the field.
func (v Value) IsAbsent() bool { return v.JSON == nil && v.Members == nil && v.Unknown == "" }

func (v Value) text() string { return rawjson.String(v.JSON) }

// doubt is the value of a field that depends on v, which is not known.
func (v Value) doubt() Value {
	if v.Unknown == "" {
		return unknown("the site does not show a field that it depends on")
	}
	return Value{Unknown: v.Unknown, LookUp: v.LookUp}
}

// Object is a post, a term or the like, at one moment.
type Object struct {
	find  func(name string) Value
	found map[string]Value
}

// NewObject returns the object that has those fields.
func NewObject(find func(name string) Value) *Object {
	return &Object{find: find, found: map[string]Value{}}
}

// Field returns a field by its name in REST. Texts are as stored.
func (o *Object) Field(name string) Value {
	value, ok := o.found[name]
	if !ok {
		if value = o.find(name); value.LookUp == nil {
			o.found[name] = value
		}
	}
	return value
}

// Change is what a call does to one object. A read leaves it as it is.
type Change struct {
	// Unknown says why nothing is known of the object, as a clause. The other fields are then empty.
	Unknown string
	// Before is nil for a creation.
	Before, After *Object
	// Touched names, in order, every field that may differ.
	Touched []string
	// Sent holds the parameters for those fields, as they are spelled.
	Sent wprest.Params
	// IsVoid is set for a change to objects of which there may be none. It returns true if there are none.
	IsVoid func() Value
}

// Opaque is the change of a call that the gateway cannot see into.
func Opaque(why string) []Change { return []Change{{Unknown: why}} }

// Differs returns true if the call changes a field. What WordPress fills in unasked, such as a first slug, does not count.
func (c Change) Differs(name string) Value {
	if _, touched := slices.BinarySearch(c.Touched, name); !touched || c.Before == nil {
		return known(touched)
	}
	before, after := c.Before.Field(name), c.After.Field(name)
	switch {
	case before.Unknown != "":
		return before.doubt()
	case after.Asked != nil:
		return known(!same(before.JSON, after.Asked))
	case after.Unknown != "":
		return after.doubt()
	}
	return known(!same(before.JSON, after.JSON))
}

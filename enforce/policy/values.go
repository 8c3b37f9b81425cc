package policy

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/internal/rawjson"
)

// This file hands a call and its change to CEL. What is unknown is an error there, so
// that false && unknown is false, true || unknown is true, and all else stays unknown.

// callScope is what all of a call's changes share.
type callScope struct {
	call  Call
	value ref.Val
}

// scope holds the variables of one evaluation, each made when it is first read.
type scope struct {
	*callScope
	load   func() change.Change
	values map[string]ref.Val
	// lookUp is that of the first value that was read and has not been looked up.
	lookUp func()
}

func (s *scope) Parent() interpreter.Activation { return nil }

func (s *scope) ResolveName(name string) (any, bool) {
	switch {
	case name == "call":
		return s.callValue(), true
	case name == "now" && s.call.Now.IsZero():
		return unknown("the time is unknown"), true
	case name == "now":
		return types.Timestamp{Time: s.call.Now}, true
	case variables[name] == nil && name != touched:
		return nil, false
	case s.values == nil:
		s.values = map[string]ref.Val{}
	}
	if s.values[name] == nil {
		s.values[name] = s.variable(name, s.load())
	}
	return s.values[name], true
}

func (s *callScope) callValue() ref.Val {
	if s.value == nil {
		c := s.call
		s.value = &fields{kind: callType, find: func(name string) ref.Val {
			if name == "params" {
				return valueOf(c.Params.Object())
			}
			return types.DefaultTypeAdapter.NativeToValue(map[string]any{
				"method": c.Method, "route": c.Route, "ability": c.Ability, "tool": c.Tool, "write": c.Write, "capabilities": c.Capabilities,
			}[name])
		}}
	}
	return s.value
}

func unknown(format string, args ...any) ref.Val {
	return types.WrapErr(doubt(fmt.Sprintf(format, args...)))
}

// doubt is the error for a value that is not known, and notes its look-up.
func (s *scope) doubt(what string, v change.Value) ref.Val {
	if s.lookUp == nil {
		s.lookUp = v.LookUp
	}
	return unknown("%s is unknown: %s", what, v.Unknown)
}

func (s *scope) variable(name string, c change.Change) ref.Val {
	switch {
	case c.Unknown != "":
		return unknown("the call's object is unknown: %s", c.Unknown)
	case name == "before" && c.Before == nil:
		return types.NullValue
	case name == "before":
		return s.object(name, c.Before)
	case name == "after":
		return s.object(name, c.After)
	case name == "new_link_hosts":
		return s.newLinkHosts(c)
	case name == touched:
		return touchedList{types.NewStringList(types.DefaultTypeAdapter, c.Touched), s, c}
	}
	var changed []string
	for _, field := range c.Touched {
		if differs := s.differs(c, field); differs == types.True {
			changed = append(changed, field)
		} else if differs != types.False {
			return differs
		}
	}
	return types.NewStringList(types.DefaultTypeAdapter, changed)
}

func (s *scope) differs(c change.Change, field string) ref.Val {
	differs := c.Differs(field)
	if differs.Unknown != "" {
		return s.doubt(fmt.Sprintf("whether %.80q changes", field), differs)
	}
	return types.Bool(rawjson.True(differs.JSON))
}

type touchedList struct {
	traits.Lister
	scope  *scope
	change change.Change
}

func (l touchedList) Contains(field ref.Val) ref.Val {
	name, _ := field.(types.String)
	return l.scope.differs(l.change, string(name))
}

func (s *scope) object(path string, o *change.Object) ref.Val {
	return &fields{kind: objectType, path: path, find: func(field string) ref.Val {
		name, forOneID := plainName(field)
		switch v := o.Field(name); {
		case forOneID && v.Terms != nil:
			return valueOf(v.Terms)
		case v.Unknown != "":
			return s.doubt(fmt.Sprintf("%s.%.80s", path, name), v)
		case v.Members != nil:
			return s.object(path+"."+name, v.Members)
		case v.JSON != nil:
			return valueOf(v.JSON)
		}
		return nil
	}}
}

// fields is a value whose fields are made when they are first read. find returns nil for one that it lacks.
type fields struct {
	kind  *types.Type
	path  string
	find  func(name string) ref.Val
	found map[string]ref.Val
}

func (f *fields) field(key ref.Val) ref.Val {
	name, _ := key.(types.String)
	value, ok := f.found[string(name)]
	if !ok {
		if value = f.find(string(name)); f.found == nil {
			f.found = map[string]ref.Val{}
		}
		f.found[string(name)] = value
	}
	return value
}

func (f *fields) Get(key ref.Val) ref.Val {
	if value := f.field(key); value != nil {
		return value
	}
	name, _ := plainName(fmt.Sprint(key.Value()))
	return unknown("it reads %s.%.80s, which this object lacks; an operator can make it test the type or has() first", f.path, name)
}

func (f *fields) IsSet(key ref.Val) ref.Val {
	value := f.field(key)
	if value != nil && types.IsError(value) {
		return value
	}
	return types.Bool(value != nil)
}

func (f *fields) Contains(key ref.Val) ref.Val { return f.IsSet(key) }

// Equal has no answer but for null, which CEL compares itself.
func (f *fields) Equal(ref.Val) ref.Val {
	return unknown("it compares whole objects; an operator can make it compare their fields")
}

func (f *fields) Type() ref.Type { return f.kind }

func (f *fields) Value() any { return f }

func (f *fields) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return f.kind
	}
	return types.NewErr("an object is no %s", to.TypeName())
}

func (f *fields) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }

// valueOf makes an int of a whole number, so that ids and sums work as written.
func valueOf(v jsontext.Value) ref.Val {
	switch v.Kind() {
	case '"':
		return types.String(rawjson.String(v))
	case 't', 'f':
		return types.Bool(rawjson.True(v))
	case '0':
		if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
			return types.Int(n)
		}
		number, _ := strconv.ParseFloat(string(v), 64)
		return types.Double(number)
	case '[':
		var elements []ref.Val
		for element := range rawjson.Elements(v) {
			elements = append(elements, valueOf(element))
		}
		return types.NewRefValList(types.DefaultTypeAdapter, elements)
	case '{':
		members := map[ref.Val]ref.Val{}
		for _, member := range rawjson.Members(v) {
			members[types.String(member.Name)] = valueOf(member.Value)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, members)
	}
	return types.NullValue
}

// newLinkHosts are the hosts of the links that the call sends in a field, and that the stored field lacks.
func (s *scope) newLinkHosts(c change.Change) ref.Val {
	added := links{}
	for _, field := range c.Touched {
		sent, stored := links{}, links{}
		value := c.Sent[field]
		if rawjson.At(value, "raw") != nil {
			value = rawjson.Members(value).Without("rendered").Value() // Clients send that back, and nothing stores it.
		}
		if sent.inJSON(field, value, 0); len(sent) > 0 && c.Before != nil {
			before := c.Before.Field(field)
			if before.LookUp != nil {
				return s.doubt("before."+field, before)
			}
			// Where the stored field cannot be known, every link counts as new.
			stored.inJSON(field, before.JSON, 0)
		}
		for link, host := range sent {
			if stored[link] == "" {
				added[link] = host
			}
		}
	}
	return types.NewStringList(types.DefaultTypeAdapter, added.hosts())
}

package change

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/lazy"
	"wp-agent-gateway/wprest"
)

// This file reads an object as the site has it.

// ask returns the site's successful reply to a read.
func (s *Sequence) ask(call *wprest.Call, what string) Value {
	status, body, lookUp := s.site.Answer(call)
	switch {
	case lookUp != nil:
		return Value{Unknown: "it has not been looked up", LookUp: lookUp}
	case status != http.StatusOK:
		return unknown("the site does not show %s to the agent's WordPress user", what)
	}
	return Value{JSON: body}
}

func (s *Sequence) stored(c Call) *Object {
	moved := maps.Clone(s.moved)
	var object *Object
	object = NewObject(func(name string) Value {
		switch {
		case name == "type" && c.Type != "":
			return known(c.Type)
		case name == "id" && c.ID != 0:
			return known(c.ID)
		case name == "ancestors":
			return s.ancestorsOf(c, object, moved)
		case slices.Contains(c.Lacks, name):
			return Value{}
		}
		return s.storedField(c, c.inREST(name))
	})
	return object
}

// inREST returns a field's name in REST. There, a comment or a product has a type of its own.
func (c Call) inREST(name string) string {
	if name == "subtype" && c.Type != "" {
		return "type"
	}
	return name
}

var fieldName = lazy.Regexp(`^[\w-]{1,100}$`)

// storedField uses a look-up that the rules have made, if that has the field.
func (s *Sequence) storedField(c Call, name string) Value {
	for _, reply := range s.site.Shown(c.Route) {
		if value := c.fieldOf(reply, name); value.JSON != nil {
			return value
		}
	}
	if !fieldName().MatchString(name) {
		return unknown("no field can have that name")
	}
	lookUp := c.lookUp(name)
	reply := s.ask(lookUp, "the object")
	mayEdit := reply.Unknown == "" || reply.LookUp != nil
	if !mayEdit {
		reply = s.ask(lookUp.With(wprest.Params{"context": nil}), "the object")
	}
	if reply.Unknown != "" {
		return reply
	}
	value := c.fieldOf(reply.JSON, name)
	if reply.JSON.Kind() != '{' && c.Kind == Plugin || value.IsAbsent() && !mayEdit {
		return unknown("the site does not show it to the agent's WordPress user")
	}
	return value
}

// maxAsked bounds the names in one look-up, which go in its URL.
const maxAsked = 80

// lookUp asks for a field, and for all that a policy is likely to want next.
func (c Call) lookUp(name string) *wprest.Call {
	call := wprest.Get(c.Route, "context", "edit")
	if c.Kind == Plugin || c.Kind == Settings || c.Kind == Other {
		return call
	}
	names := []string{"id"}
	for _, other := range slices.Concat(c.Declared, slices.Sorted(maps.Keys(c.Params))) {
		// Content can be long, so it comes only when it is wanted.
		if len(names) < maxAsked && other != "content" && !c.IsIgnored(other) && fieldName().MatchString(other) && !slices.Contains(names, other) {
			names = append(names, other)
		}
	}
	if !slices.Contains(names, name) {
		names = append(names, name)
	}
	for i, name := range names {
		// This spares the site the rendering. Only the posts controller takes a dotted name.
		if c.Kind == Post && (name == "title" || name == "content" || name == "excerpt") {
			names[i] += ".raw"
		}
	}
	call.Params["_fields"] = rawjson.Quote(strings.Join(names, ","))
	return call
}

// fieldOf takes a field from a reply, in the form that policies see.
func (c Call) fieldOf(reply jsontext.Value, name string) Value {
	value := rawjson.At(reply, name)
	switch {
	case value == nil:
	case c.Post.Taxonomies[name] != "":
		return readIDs(value)
	case name == "meta" && string(value) == "[]":
		value = jsontext.Value("{}")
	case value.Kind() == '{' && (isText(name) || name == "guid"):
		if raw := rawjson.At(value, "raw"); raw != nil {
			value = raw
		} else if c.Kind != Plugin {
			return unknown("the site does not show the stored text to the agent's WordPress user")
		}
	}
	return Value{JSON: value}
}

func isText(name string) bool {
	return slices.Contains([]string{"title", "content", "excerpt", "caption", "description"}, name)
}

// maxAncestors bounds the look-ups for one object, which are one for each.
const maxAncestors = 16

func (s *Sequence) ancestorsOf(c Call, object *Object, moved map[string]bool) Value {
	if !c.Hierarchical {
		return known([]int64{})
	}
	parent := object.Field("parent")
	if parent.Unknown != "" {
		return parent.doubt()
	}
	return s.lineFrom(c, rawjson.Int(parent.JSON), moved)
}

// lineFrom lists an object and its ancestors, the nearest first. It stops at the call's own object.
func (s *Sequence) lineFrom(c Call, id int64, moved map[string]bool) Value {
	line := []int64{}
	for id != 0 {
		route := c.Collection + "/" + strconv.FormatInt(id, 10)
		if line = append(line, id); id == c.ID {
			break
		}
		if len(line) > maxAncestors {
			return unknown("the object has more than %d ancestors", maxAncestors)
		}
		if moved[route] {
			return unknown("an earlier item of the batch may move an ancestor, so send this one alone")
		}
		reply := s.ask(wprest.Get(route, "_fields", "id,parent"), "one of the ancestors")
		if reply.Unknown != "" {
			return reply
		}
		parent := rawjson.At(reply.JSON, "parent")
		if parent.Kind() != '0' {
			return unknown("the site does not show an ancestor's parent")
		}
		id = rawjson.Int(parent)
	}
	return known(line)
}

package ceilingmap

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/wprest"
)

// This file says whether the user can read objects as they are stored, which takes the right to edit them.

// ListsForEditing reports whether the user may list objects of the target's kind with context=edit. It looks nothing up.
func (s *Session) ListsForEditing(t Target) bool {
	return s.permits(wprest.Get(t.collection(), "context", "edit"))
}

// EditsAnyones reports whether the user could edit an object of that kind whoever it belonged to. It looks nothing up.
func (s *Session) EditsAnyones(t Target, private bool) bool {
	if typ := s.typeOf(t); private && typ != nil && typ.caps.mapsMetaCaps() && !s.holds(typ.caps.of("edit_private_posts")) {
		return false
	}
	return s.ListsForEditing(t) && s.InAnothersName(t).MetBy(s.holds)
}

// ShownForEditing reports whether the site lists an existing object for the user with context=edit, and the rules agree,
// since WordPress before 6.8 lists all that the user can view. Within [Session.WithFacts] it asks about a hundred objects at once.
func (s *Session) ShownForEditing(t Target) bool {
	if !s.ListsForEditing(t) {
		return false
	}
	list := wprest.Get(t.collection(), "context", "edit", "_fields", "id")
	if typ := s.typeOf(t); typ != nil {
		list = list.With(wprest.Texts("status", s.everyStatus(typ)))
	} else if t.Kind == Comment {
		list = list.With(wprest.Texts("status", "any", "type", "all"))
	}
	id, _ := strconv.ParseInt(path.Base(t.Route), 10, 64) // No row has the id 0.
	row, _ := s.rowSet("editor", s.lookup, list).get(id)
	return row != nil && s.permits(wprest.Get(t.Route, "context", "edit"))
}

func (s *Session) permits(call *wprest.Call) bool {
	r := s.Foresee(call)
	return r.Mapped() && !slices.ContainsFunc(r.Needs, func(need Need) bool { return !need.MetBy(s.holds) })
}

func (t Target) collection() string {
	if t.Creates {
		return t.Route
	}
	return path.Dir(t.Route)
}

// ShowsField reports whether a stored field of an object that the user can edit is surely shown to them: it
// is core's, or a rule opens it. A plugin may show its other fields only to some users. A meta key is named meta.KEY.
func (s *Session) ShowsField(t Target, name string) bool {
	if key, isMeta := strings.CutPrefix(name, "meta."); isMeta {
		return slices.Contains(coreMeta, key) || s.opens(fieldPath{"meta", key}, true)
	}
	kind := s.kindAt(t.collection())
	return kind != nil && (slices.Contains(kind.fields, name) || slices.Contains(kind.params, name)) || s.opens(fieldPath{name}, true)
}

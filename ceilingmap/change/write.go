package change

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// write is one call, made on its object in one state. This file has what all kinds of object share.
type write struct {
	*Sequence
	Call
	// before is nil for a creation.
	before, after *Object
	// isLater is set if the request has made another write first.
	isLater      bool
	movedEarlier map[string]bool
	// followsSlug is the sequence's mayShareSlug at the time of the call.
	followsSlug bool
}

func (s *Sequence) write(c Call, before *Object) *write {
	w := &write{Sequence: s, Call: c, before: before, isLater: s.calls > 1, movedEarlier: maps.Clone(s.moved), followsSlug: s.mayShareSlug}
	w.after = NewObject(w.field)
	return w
}

func (w *write) changes() []Change {
	switch w.Action {
	case Read:
		return []Change{{Before: w.before, After: w.before}}
	case ReadHistory:
		revision := NewObject(func(name string) Value {
			if isText(name) || name == "meta" {
				return unknown("a revision has texts of its own, so read the post itself")
			}
			return w.before.Field(name)
		})
		return []Change{{Before: revision, After: revision}}
	case Autosave:
		return w.autosaves()
	case Process:
		return w.changeOnly("media_details", "source_url", "missing_image_sizes", "filename", "filesize", "mime_type")
	case DeleteRevision:
		return w.changeOnly("revisions")
	}
	return []Change{w.change()}
}

// changeOnly is for a call that writes none of its parameters. The first name is what counts as changed.
func (w *write) changeOnly(names ...string) []Change {
	after := NewObject(func(name string) Value {
		if slices.Contains(names, name) {
			return unknown("WordPress works it out").asked(jsontext.Value("true"))
		}
		return w.before.Field(name)
	})
	return []Change{{Before: w.before, After: after, Touched: names[:1]}}
}

// maxTouched bounds the look-ups that a list of the changed fields can take.
const maxTouched = 200

func (w *write) change() Change {
	var touched []string
	if w.deletes() {
		w.Params, touched = nil, []string{"status"}
	}
	for name := range w.Params {
		if name == "type" && w.Type != "" {
			name = "subtype"
		}
		if !w.IsIgnored(w.inREST(name)) && !slices.Contains(w.Lacks, name) {
			touched = append(touched, name)
		}
	}
	touched = slices.Compact(slices.Sorted(slices.Values(append(touched, w.sideEffects()...))))
	if len(touched) > maxTouched {
		return Change{Unknown: "the call sends too many fields"}
	}
	return Change{Before: w.before, After: w.after, Touched: touched, Sent: w.Params}
}

// sideEffects names the fields that may change although they are not sent.
func (w *write) sideEffects() (names []string) {
	if w.Kind == Plugin {
		return w.pluginSideEffects()
	}
	if w.Params.Has("date") || w.Params.Has("date_gmt") {
		names = []string{"date", "date_gmt"}
	}
	switch isPost := w.Kind == Post || w.Kind == Media; {
	case w.before == nil && w.Type == "post":
		return append(names, "status", "categories")
	case w.before == nil && (isPost || w.Kind == Comment):
		return append(names, "status")
	case w.Kind == Post && !w.deletes():
		return append(names, "status", "password", "slug")
	}
	return names
}

func (w *write) deletes() bool { return w.Action == Trash || w.Action == Delete }

// derived are the fields that WordPress works out afresh on any save.
var derived = []string{"modified", "modified_gmt", "link", "guid", "permalink_template", "generated_slug", "class_list"}

func (w *write) field(name string) Value {
	switch {
	case name == "type" && w.Type != "":
		return known(w.Type)
	case name == "id" && w.before == nil:
		return known(0)
	case name == "id":
		return w.before.Field(name)
	case name == "status" && w.Action == Trash:
		return known("trash")
	case name == "status" && w.Action == Delete:
		return known("deleted")
	case w.Action == Trash && (w.Kind == Post || w.Kind == Media):
		return w.trashed(name)
	case w.deletes():
		return w.before.Field(name)
	case name == "ancestors":
		return w.ancestorsOf(w.Call, w.after, w.movedEarlier)
	case slices.Contains(w.Lacks, name):
		return Value{}
	case w.Kind == Plugin:
		return w.pluginField(name)
	case name == "meta":
		return w.meta()
	case !w.IsOwn(w.inREST(name)):
		return w.laidOver(name, func(jsontext.Value) Value { return unknown("a plugin writes it") }, Value{})
	case slices.Contains(derived, name):
		return unknown("WordPress works it out when it saves")
	}
	switch w.Kind {
	case Post, Media:
		return w.postField(name)
	case Comment:
		return w.commentField(name)
	case Term:
		return w.termField(name)
	}
	return w.otherField(name)
}

// sent returns a parameter, or nil for one that PHP's isset denies or that core's route does not take.
func (w *write) sent(name string) jsontext.Value {
	name = w.inREST(name)
	value := w.Params[name]
	if value.Kind() == 'n' || w.IsIgnored(name) || w.Kind != Plugin && w.IsOwn(name) && !slices.Contains(w.Declared, name) {
		return nil
	}
	return value
}

// kept is the value of a field that the call leaves alone. initial is its default, if that is known.
func (w *write) kept(name string, initial Value) Value {
	switch {
	case w.before != nil:
		return w.before.Field(name)
	case initial.IsAbsent() || w.Action == Copy:
		return unknown("the site chooses it for a new object, unless the call sends %q", name)
	}
	return initial
}

// laidOver returns a field as it is sent, or else as it is.
func (w *write) laidOver(name string, read reader, initial Value) Value {
	sent := w.sent(name)
	if sent == nil {
		if w.Params.Has(name) && (!w.IsOwn(name) || w.Kind == Plugin || w.Kind == Settings) && !w.IsIgnored(name) {
			sent, read = w.Params[name], func(jsontext.Value) Value { return unknown("it is sent as null") }
		} else {
			return w.kept(name, initial)
		}
	}
	value := read(sent)
	switch {
	case value.IsAbsent():
		return w.kept(name, initial)
	case value.Unknown == "" || value.LookUp != nil:
		return value
	}
	return w.unlessStored(name, sent, func() Value { return value })
}

// unlessStored returns the stored value if the call only sends that back.
func (w *write) unlessStored(name string, asked jsontext.Value, otherwise func() Value) Value {
	if w.before != nil {
		if stored := w.before.Field(name); stored.LookUp != nil || same(stored.JSON, asked) {
			return stored
		}
	}
	return otherwise().asked(asked)
}

// unasked marks a value as one that WordPress gives a field by itself.
func (w *write) unasked(name string, value Value) Value {
	if w.before == nil {
		return value
	}
	stored := w.before.Field(name)
	if stored.LookUp != nil {
		return stored
	}
	return value.asked(stored.JSON)
}

// meta is known key by key. What a plugin's key will hold is up to the plugin.
func (w *write) meta() Value {
	sent := w.sent("meta")
	if wprest.IsEmpty(sent) && w.before != nil {
		return w.before.Field("meta")
	}
	if !wprest.IsEmpty(sent) && sent.Kind() != '{' {
		return unknown("it is not sent as an object").asked(sent)
	}
	var stored Value
	if w.before != nil {
		if stored = w.before.Field("meta"); stored.Unknown != "" {
			return stored.doubt()
		}
	}
	storedKey := func(key string) Value {
		switch {
		case stored.Members != nil:
			return stored.Members.Field(key)
		case w.before != nil:
			return Value{JSON: rawjson.At(stored.JSON, key)}
		case key == "footnotes":
			return known("")
		}
		return unknown("a plugin chooses it for a new object")
	}
	if w.before != nil && !slices.ContainsFunc(rawjson.Members(sent), func(m rawjson.Member) bool { return !same(storedKey(m.Name).JSON, m.Value) }) {
		return stored
	}
	return Value{Asked: sent, Members: NewObject(func(key string) Value {
		value, was := rawjson.At(sent, key), storedKey(key)
		switch {
		case value == nil || same(was.JSON, value):
			return was
		case key == "footnotes":
			return readString(value)
		}
		return unknown("a plugin writes it")
	})}
}

// parent follows wp_check_post_hierarchy_for_loops and its twin for terms, which leave no parent rather than a loop.
func (w *write) parent() Value {
	value := w.laidOver("parent", readID, known(0))
	id := rawjson.Int(value.JSON)
	if w.before == nil || w.sent("parent") == nil || id == 0 {
		return value
	}
	return w.unlessStored("parent", value.JSON, func() Value {
		line := w.lineFrom(w.Call, id, w.movedEarlier)
		switch {
		case line.Unknown != "":
			return line
		case slices.Contains(idsIn(line.JSON), w.ID) && w.Kind != Comment:
			return known(0)
		}
		return value
	})
}

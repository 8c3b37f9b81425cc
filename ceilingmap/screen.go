package ceilingmap

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file keeps what plugins add for a user with surplus out of a core route's
// reply, and puts in what they add for a visitor. rendered.go does so for HTML.

var plainFieldName = regexp.MustCompile(`^[\w.:/@$-]+$`)

// FieldsToAdd returns the fields that each row must have to be judged, whatever _fields asks for.
func (r *Resolved) FieldsToAdd() []string {
	if r.Rows != nil && len(r.Rows.Fields) > 0 {
		return r.Rows.Fields
	} else if r.screen != nil && (r.screen.kind.collection != "" || r.screen.kind.isHistory) {
		return []string{"id"}
	}
	return nil
}

// ListsPosts reports whether the call reads a list of posts, of any type.
func (r *Resolved) ListsPosts() bool {
	return r.postType != nil && !r.Write && r.Template == r.postType.route
}

// FieldsToSend returns the _fields that keep WordPress from rendering content and
// from running plugins' fields. asked is the caller's own, and nil stands for all.
func (r *Resolved) FieldsToSend(asked []string) []string {
	screen := r.screen
	if screen == nil || screen.kind.postType == nil {
		return asked
	}
	if len(asked) == 0 {
		asked = slices.Concat(screen.kind.fields, screen.openedFields())
		if screen.call.Method == http.MethodDelete {
			asked = append(asked, "deleted", "previous")
		}
	}
	var fields []string
	for _, name := range asked {
		switch top, _, _ := strings.Cut(name, "."); {
		case !plainFieldName.MatchString(name): // WordPress would split or trim it into another name
		case top == "content":
			fields = append(fields, screen.storedContent()...)
		default:
			fields = append(fields, name)
		}
	}
	return fields
}

// storedContent names all of a post's content but its rendering.
func (r *resolution) storedContent() []string {
	if r.kind.isHistory && r.rendersRevisions() {
		return []string{"content"}
	}
	return []string{"content.raw", "content.protected", "content.block_version"}
}

// rendersRevisions is true for releases before 7.1, which give a revision's content whole or not at all.
func (m *Map) rendersRevisions() bool { return !m.Knows("/wp/v2/icon-collections") }

// openedFields lists the plugins' fields that rules open. One that only a pattern covers must be in the index.
func (r *resolution) openedFields() []string {
	if len(r.rules.fields) == 0 {
		return nil
	}
	names := r.match.Args()
	for _, rule := range r.rules.fields {
		names = append(names, rule.pattern)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return r.knowsParam(name) || !r.opens(fieldPath{name}, true) })
}

// Screen returns an object of the reply without what the site made with surplus. Use it within [Session.WithFacts].
func (r *Resolved) Screen(row rawjson.Object) rawjson.Object {
	screen := r.screen
	switch {
	case r.screenOwn != nil:
		return r.screenOwn(row)
	case screen == nil, screen.call.Method == http.MethodDelete && (row.Get("deleted") != nil || row.Get("previous") != nil):
		return row
	case screen.kind.keyed && len(screen.match.Captures) == 0:
		for i, member := range row {
			row[i].Value = screen.screenFields(rawjson.Members(member.Value)).Value()
		}
		return row
	}
	row = screen.screenFields(row)
	screen.screenClasses(row)
	screen.replaceRendered(row)
	return row
}

func (r *resolution) screenFields(row rawjson.Object) rawjson.Object {
	id, mayEdit := rawjson.Int(row.Get("id")), r.Write || r.editContext()
	isHidden := func(m rawjson.Member) bool {
		return !slices.Contains(r.kind.fields, m.Name) && !r.opens(fieldPath{m.Name}, mayEdit)
	}
	isHiddenMeta := func(m rawjson.Member) bool {
		return !slices.Contains(coreMeta, m.Name) && !r.opens(fieldPath{"meta", m.Name}, mayEdit)
	}
	meta := rawjson.Members(row.Get("meta"))
	hasHiddenMeta := slices.ContainsFunc(meta, isHiddenMeta)
	// For a post, the site was not asked for plugins' fields, so the row does not tell whether it has any.
	notAsked := r.kind.isPost() && !r.fieldsAreChosen()
	if !notAsked && !hasHiddenMeta && !slices.ContainsFunc(row, isHidden) {
		return row
	}
	public := r.asVisitor(id)
	if hasHiddenMeta {
		row.Replace("meta", phpObject(takeFrom(meta, rawjson.Members(public.Get("meta")), isHiddenMeta)))
	}
	return takeFrom(row, public, isHidden)
}

// takeFrom replaces the chosen members of an object with those of another.
func takeFrom(object, other rawjson.Object, isChosen func(rawjson.Member) bool) rawjson.Object {
	object = slices.DeleteFunc(object, isChosen)
	for _, member := range other {
		if isChosen(member) {
			object = append(object, member)
		}
	}
	return object
}

// phpObject writes an empty object as PHP does.
func phpObject(object rawjson.Object) []byte {
	if len(object) == 0 {
		return []byte("[]")
	}
	return object.Value()
}

func (r *resolution) fieldsAreChosen() bool { return len(r.params.List("_fields")) > 0 }

// asVisitor returns an object of the reply as a visitor sees it, or nil.
func (r *resolution) asVisitor(id int64) rawjson.Object {
	if r.kind.collection == "" || r.kind.isPost() && !r.isPublic(r.posts.get(id, r.kind.postType.name)) {
		return nil
	}
	row, _ := r.publicRows(id).get(id)
	return row
}

// isPublic reports whether core shows a post to a visitor.
func (s *Session) isPublic(p *post) bool {
	return p != nil && p.typ.isForVisitors() && s.seePost(p).metBy(func(string) bool { return false })
}

// publicRows returns the visitor's rows that have the object, if a visitor is shown it.
func (r *resolution) publicRows(id int64) *rowSet {
	if r.public == nil {
		r.public = r.rowSet("visitor", r.Surplus.Visitor, r.publicList())
	}
	// A visitor's list cannot ask for a plugin's public status.
	if p := r.posts.known[id]; r.kind.isPost() && p != nil && p.status != p.typ.defaultStatus() {
		set := r.rowSet("visitor, one by one", r.Surplus.Visitor, r.public.list)
		set.oneByOne = true
		return set
	}
	return r.public
}

// publicList asks for the fields that the call asks for. A read's parameters
// for plugins go along, since they may choose a language or a format.
func (r *resolution) publicList() *wprest.Call {
	params := wprest.Params{}
	if r.call.Reads() {
		params = maps.Clone(r.params)
		maps.DeleteFunc(params, func(name string, _ jsontext.Value) bool { return name != "password" && r.isListParam(name) })
	}
	if r.fieldsAreChosen() {
		params["_fields"] = rawjson.Quote("id," + strings.Join(r.params.List("_fields"), ","))
	}
	if view, _ := r.params.Text("context"); view == "embed" && r.call.Reads() {
		params["context"] = r.params["context"]
	}
	return wprest.Get(r.kind.collection).With(params)
}

// isListParam reports whether the parameter selects or shapes the rows of the kind's list.
func (r *resolution) isListParam(name string) bool {
	list := r.Index.Route(r.kind.collection)
	return slices.Contains(serverParams, name) || list != nil && slices.Contains(list.Args(), name)
}

// VisitorNeed returns what seeing a row needs beyond [Rows.Need]. A plugin may hide a
// published post from all but some users, and then only its editors are sure to be among them.
func (r *Resolved) VisitorNeed(id int64) Need {
	need := Need{AnyOf: anyone}
	screen := r.screen
	if screen == nil || !screen.kind.isPost() || screen.Write || screen.editContext() {
		return need
	}
	p := screen.posts.get(id, screen.kind.postType.name)
	if !screen.isPublic(p) || screen.mayEdit(id) {
		return need
	}
	public := screen.publicRows(id)
	if row, _ := public.get(id); row == nil && !public.refused {
		return screen.rowNeed("Reading a "+p.typ.name+" that the site hides from visitors", screen.editPost(p))
	}
	return need
}

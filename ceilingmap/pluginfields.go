package ceilingmap

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// This file judges what a write on a core route hands to plugins: their fields, their meta keys,
// and any other parameter that core does not know. It does the same for other plugins on a pack's route.

// fieldRule opens the fields and meta keys that fit a pattern.
type fieldRule struct {
	FieldRule
	pattern, name string
	// metaOnly marks a rule under meta. It presumes the right to edit the object.
	metaOnly bool
}

// fieldPath is the name of a field, or "meta" and a key.
type fieldPath []string

func (p fieldPath) String() string { return strings.Join(p, ".") }

func (s *Session) meets(rule fieldRule) bool { return rule.requires().metBy(s.holds) }

func (m *Map) rulesFor(path fieldPath) []fieldRule {
	var found []fieldRule
	for _, rule := range m.rules.fields {
		isMeta := len(path) > 1
		if (isMeta || !rule.metaOnly) && routing.MatchName(rule.pattern, path[len(path)-1]) || isMeta && rule.pattern == path.String() {
			found = append(found, rule)
		}
	}
	return found
}

// opens reports whether rules let the principal see a field as its user does.
func (s *Session) opens(path fieldPath, mayEdit bool) bool {
	rules := s.rulesFor(path)
	return len(rules) > 0 && !slices.ContainsFunc(rules, func(rule fieldRule) bool { return !s.meets(rule) || rule.metaOnly && !mayEdit })
}

func (r *resolution) judgePluginFields() {
	var unmapped []string
	write := func(path fieldPath, sent jsontext.Value) {
		if !r.judgePluginField(path, sent) {
			unmapped = append(unmapped, path.String())
		}
	}
	judge := func(path fieldPath, sent jsontext.Value) {
		if r.changesNothing(path, sent) {
			r.unchanged = append(r.unchanged, path)
		} else {
			write(path, sent)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.params)) {
		if !r.knowsParam(name) {
			judge(fieldPath{name}, r.params[name])
		}
	}
	for _, meta := range rawjson.Members(r.params["meta"]) {
		if r.kind != nil && !slices.Contains(coreMeta, meta.Name) {
			judge(fieldPath{"meta", meta.Name}, meta.Value)
		}
	}
	for _, field := range r.foreignInLists() {
		write(fieldPath{field.Name}, field.Value)
	}
	for _, file := range r.call.Files {
		// A font face names its own files.
		if file.Field != "" && file.Field != "file" && !strings.HasSuffix(r.Template, "/font-faces") {
			write(fieldPath{file.Field}, rawjson.Quote(file.Name))
		}
	}
	if unmapped != nil {
		unmapped = slices.Compact(slices.Sorted(slices.Values(unmapped)))
		// A call that is unmapped for another cause as well stays as it is.
		r.Opaque = r.Opaque || r.Unmapped == ""
		r.UnmappedFields, r.Unmapped = unmapped, unmappedFields(unmapped)
	}
}

func unmappedFields(names []string) string {
	const most = 8
	listed := fmt.Sprintf("%.80q", names[:min(len(names), most)])
	listed = listed[1 : len(listed)-1]
	if len(names) > most {
		listed += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return fmt.Sprintf("The route itself does not know %s, and nothing says what writing that needs. Leave it out, send it back as a new read shows it, or "+
		"an operator can add under the site's fields: %.80q: {requires: [CAPABILITY]}", listed, strings.TrimPrefix(names[0], "meta."))
}

// judgePluginField returns false for a write that no rule covers.
func (r *resolution) judgePluginField(path fieldPath, sent jsontext.Value) bool {
	rules := r.rulesFor(path)
	for _, rule := range rules {
		r.Needs = append(r.Needs, rule.requires().needs(fmt.Sprintf("Writing %.80q", path.String()), rule.name)...)
		if construct := r.markupFault(sent, rule.Markup); construct != "" && r.lendsUnfilteredHTML() && !r.holdsAlready(path, sent) {
			r.needUnfiltered(path.String(), construct)
		}
	}
	return len(rules) > 0
}

// changesNothing reports whether a parameter can be left out of the write.
func (r *resolution) changesNothing(path fieldPath, sent jsontext.Value) bool {
	if r.Surplus == nil && !r.OwnUser.Guarded {
		return false
	}
	return r.isSentBack(path, sent) || len(path) == 1 && len(r.rulesFor(path)) == 0 && r.writesNothing(path[0])
}

// isSentBack compares a field with what a read shows the agent. A comparison with the stored value would confirm a guess at it.
func (r *resolution) isSentBack(path fieldPath, sent jsontext.Value) bool {
	switch {
	case r.opens(path, true):
		return false
	case r.Surplus != nil:
		return sameJSON(rawjson.At(r.objectAsVisitor(), path...), sent, inAnyOrder)
	}
	object := r.objectRoute()
	if object == "" || !r.actual || len(r.earlierWrites) > 0 {
		return false
	}
	// All of the call's fields share one look-up.
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(r.params)), func(name string) bool { return name != "meta" && r.knowsParam(name) })
	shown := r.ask(object, "context", "edit", "_fields", strings.Join(unknown, ","))
	return sameJSON(shown.field(path...), sent, inAnyOrder)
}

// writesNothing is true for a parameter that the route does not declare, if its schema calls it
// read-only or core takes it on other routes of this kind. Clients send both as a matter of course.
func (r *resolution) writesNothing(name string) bool {
	if r.kind == nil || slices.Contains(r.match.Args(), name) {
		return false
	}
	if slices.Contains(r.kind.unsupported, name) {
		return true
	}
	_, id := r.ownObject()
	options := &wprest.Call{Method: http.MethodOptions, Route: r.call.Route}
	return r.actual && id != 0 && rawjson.True(r.answerTo(options).field("schema", "properties", name, "readonly"))
}

// objectAsVisitor returns the object that the call changes as a visitor sees it, or nil.
func (r *resolution) objectAsVisitor() jsontext.Value {
	collection, id := r.ownObject()
	if id == 0 || !r.actual {
		return nil
	}
	// The reply to the write must not be made from this row, which is then out of date.
	row, _ := r.rowSet("visitor, before the write", r.Surplus.Visitor, wprest.Get(collection)).get(id)
	return row.Value()
}

// holdsAlready reports whether a field that a rule shows to the agent has that value already.
func (r *resolution) holdsAlready(path fieldPath, sent jsontext.Value) bool {
	_, id := r.ownObject()
	object := r.objectRoute()
	if object == "" || !r.actual || !r.opens(path, true) || len(r.foreseen[id]) > 1 {
		return false
	}
	return sameJSON(r.ask(object, "context", "edit", "_fields", path[0]).field(path...), sent, inAnyOrder)
}

// objectRoute returns the route that shows the object which the call changes, or "".
func (r *resolution) objectRoute() string {
	if collection, id := r.ownObject(); id != 0 {
		return itemRoute(collection, id)
	}
	if r.own != nil && strings.HasSuffix(r.Template, "}") {
		return r.call.Route
	}
	return ""
}

// ownObject names the listed object that the call changes. The id is 0 if there is none.
func (r *resolution) ownObject() (collection string, id int64) {
	switch {
	case r.kind == nil:
	case r.kind.postType != nil:
		return r.kind.postType.route, r.id("id")
	case r.Template == usersPath+"/me":
		return usersPath, r.UserID
	case r.kind.collection != "":
		return r.kind.collection, r.id("id")
	}
	return "", 0
}

// DropUnchanged takes out of the call the plugins' fields that it sends back as it read them, since that is no write.
func (r *Resolved) DropUnchanged(call *wprest.Call) {
	isUnchanged := map[string]bool{}
	for _, path := range r.unchanged {
		if len(path) == 1 {
			delete(call.Params, path[0])
		} else {
			isUnchanged[path[1]] = true
		}
	}
	if len(isUnchanged) > 0 {
		call.Params["meta"] = slices.DeleteFunc(rawjson.Members(call.Params["meta"]), func(m rawjson.Member) bool { return isUnchanged[m.Name] }).Value()
	}
}

// HasFieldRule reports whether the operator or a pack names a plugin's parameter on core's routes.
func (m *Map) HasFieldRule(param string) bool { return len(m.rulesFor(fieldPath{param})) > 0 }

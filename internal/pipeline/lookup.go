package pipeline

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// objects keeps what a request has looked up of the objects that it writes to, so that one
// call to the site serves the rules, the preview and undo. It implements [ceilingmap.Lookup].
type objects struct {
	account *account.Account
	session *ceilingmap.Session
	// visit is nil for a task, each of whose look-ups takes a slot of its own.
	visit   *site.Visit
	inBatch bool
	targets []target
	// found holds the objects by route. One that the site does not show is nil.
	found map[string]*snapshot.Snapshot
	// lastRoute is that of the latest look-up.
	lastRoute string
	// frozen is set once the call is on its way, so that no later look-up passes for the object as it was.
	frozen bool
}

// target is a call, and the object that it writes to. That is nil for a call whose method only asks.
type target struct {
	call   *wprest.Call
	object *snapshot.Subject
}

// changes reports whether the call writes to the existing object at a route.
func (t target) changes(route string) bool {
	return t.object != nil && !t.object.Creates && t.object.Route == route
}

// watch names the calls whose objects are to be kept.
func (o *objects) watch(calls []*wprest.Call) {
	o.targets = make([]target, len(calls))
	for i, call := range calls {
		o.targets[i].call = call
		if !call.Reads() {
			o.targets[i].object = new(snapshot.Of(o.session.Map, call))
		}
	}
}

// writesTo returns the calls, from an index on, that change the object at a route.
func (o *objects) writesTo(route string, from int) (writes []target) {
	for _, t := range o.targets[from:] {
		if t.changes(route) {
			writes = append(writes, t)
		}
	}
	return writes
}

// sentFields names the fields that the calls, from an index on, send to the object at a route.
func (o *objects) sentFields(route string, from int) (names []string) {
	for _, t := range o.writesTo(route, from) {
		names = slices.AppendSeq(names, maps.Keys(snapshot.Flatten(t.call.Params)))
	}
	return names
}

// Look widens the look-up of a write's own object to all that a snapshot needs.
func (o *objects) Look(ctx context.Context, call *wprest.Call) (int, jsontext.Value, error) {
	defer waitForSite(ctx).end()
	if o.visit == nil {
		var own site.Visit
		defer own.Leave()
		ctx = own.In(ctx)
	}
	o.lastRoute = call.Route
	writes := o.writesTo(call.Route, 0)
	if view, _ := call.Params.Text("context"); writes == nil || view != "edit" || o.frozen {
		return o.account.Look(ctx, call)
	}
	object := writes[0].object
	asked, ok := call.Params.Text("_fields")
	if ok && object.Fields() == "" {
		return o.account.Look(ctx, call)
	} else if ok && asked != object.Fields() {
		call = call.With(wprest.Params{"_fields": rawjson.Quote(asked + "," + object.Fields())})
	}
	status, body, err := o.account.Look(ctx, call)
	if err != nil {
		return status, body, err
	}
	var found *snapshot.Snapshot
	if status == http.StatusOK {
		found = object.Read(body, time.Now())
	}
	// A batch may be about more text than fits in memory, so only the text that it needs is kept.
	if found != nil && o.inBatch && len(body) > snapshot.LongText {
		found, body = o.abridge(call.Route, asked, found, body)
	}
	if o.found == nil {
		o.found = map[string]*snapshot.Snapshot{}
	}
	o.found[call.Route] = found
	return status, body, nil
}

func (o *objects) abridge(route, asked string, found *snapshot.Snapshot, body jsontext.Value) (*snapshot.Snapshot, jsontext.Value) {
	found = found.Abridged(append(o.sentFields(route, 0), o.fragileFields(route, found)...)...)
	rest := withoutLongExtras(body, asked)
	// An item without _fields is answered with its whole object, so the batch's reply must still have room for that.
	if !slices.ContainsFunc(o.writesTo(route, 0), func(t target) bool { return !t.call.Params.Has("_fields") }) {
		dropped := len(body) - len(rest)
		for _, value := range found.Fields {
			dropped -= len(value)
		}
		o.visit.Forget(max(dropped, 0))
	}
	return found, rest
}

// fragileFields names the fields from which a save of the object at a route could strip markup.
func (o *objects) fragileFields(route string, found *snapshot.Snapshot) []string {
	for _, t := range o.targets {
		if save := o.session.Save(t.call); save != nil && save.Route == route {
			return save.Fragile(ceilingmap.StoredObject{Fields: found.Fields, Links: found.Links})
		}
	}
	return nil
}

// withoutLongExtras cuts from a widened look-up's reply the long fields that were not asked for.
func withoutLongExtras(body jsontext.Value, asked string) jsontext.Value {
	names := strings.Split(asked, ",")
	var kept rawjson.Object
	for _, member := range rawjson.Members(body) {
		if asked != "" && len(member.Value) > snapshot.LongText && !slices.Contains(names, member.Name) && !slices.Contains(names, member.Name+".raw") {
			member.Value = rawjson.Members(member.Value).Without("raw", "rendered").Value()
		}
		kept = append(kept, member)
	}
	return kept.Value()
}

// before returns an item's object as it was found, or nil if it has none that can be read.
// In a batch, it may be abridged to the fields that are sent.
func (o *objects) before(ctx context.Context, it item) (*snapshot.Snapshot, error) {
	object := it.object
	if object == nil || object.Creates || it.requirement.Tool != nil {
		return nil, nil
	}
	if found, seen := o.found[object.Route]; seen {
		return found, nil
	}
	// Plugins change things on GET too, so an unfamiliar route is read only where a rule says that is safe.
	if object.Kind == "" {
		var reading *ceilingmap.Resolved
		err := o.session.WithFacts(ctx, func() { reading = o.session.Foresee(object.Lookup()) })
		if err != nil || !reading.Mapped() || reading.Write {
			return nil, err
		}
	}
	_, _, err := o.Look(ctx, object.Lookup())
	return o.found[object.Route], err
}

// wholeBefore is before with every field whole.
func (o *objects) wholeBefore(ctx context.Context, it item) (*snapshot.Snapshot, error) {
	found, err := o.before(ctx, it)
	if found == nil || len(found.Digests) == 0 {
		return found, err
	}
	return o.now(ctx, *it.object)
}

// justBefore is wholeBefore as the last call before the write finds it.
func (o *objects) justBefore(ctx context.Context, it item) (*snapshot.Snapshot, error) {
	if route := it.write().Subject.Route; o.lastRoute != route {
		delete(o.found, route)
	}
	return o.wholeBefore(ctx, it)
}

// now returns an object as it is now, or nil if the site does not show it.
func (o *objects) now(ctx context.Context, object snapshot.Subject) (*snapshot.Snapshot, error) {
	defer waitForSite(ctx).end()
	status, body, err := o.account.Look(ctx, object.Lookup())
	if err != nil || status != http.StatusOK {
		return nil, err
	}
	return object.Read(body, time.Now()), nil
}

package proxy

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// Look implements ceilingmap.Lookup. It widens the look-up of a write's own
// object, so that one call to the site serves the rules, the preview and undo.
func (x *exchange) Look(ctx context.Context, call *wprest.Call) (int, jsontext.Value, error) {
	defer x.waitForSite()()
	if x.items == nil { // a built-in tool asks between its calls
		ctx = x.visit.In(ctx)
		defer x.visit.Leave()
	}
	x.lookedLast = call.Route
	object := x.objectAt(call.Route)
	if view, _ := call.Params.Text("context"); object == nil || view != "edit" || x.forwarded {
		return x.agent.account.Look(ctx, call)
	}
	asked, ok := call.Params.Text("_fields")
	if ok && object.Fields() == "" {
		return x.agent.account.Look(ctx, call)
	} else if ok && asked != object.Fields() {
		call = call.With(wprest.Params{"_fields": rawjson.Quote(asked + "," + object.Fields())})
	}
	status, body, err := x.agent.account.Look(ctx, call)
	if err != nil {
		return status, body, err
	}
	if x.stored == nil {
		x.stored = map[string]*snapshot.Snapshot{}
	}
	var found *snapshot.Snapshot
	if status == http.StatusOK {
		found = object.Read(body, time.Now())
	}
	// A batch may be about more text than fits in memory, so only the text that it needs is kept.
	if found != nil && x.isBatch() && len(body) > snapshot.LongText {
		found, body = x.abridge(call.Route, asked, found, body)
	}
	x.stored[call.Route] = found
	return status, body, nil
}

func (x *exchange) abridge(route, asked string, found *snapshot.Snapshot, body jsontext.Value) (*snapshot.Snapshot, jsontext.Value) {
	found = found.Abridged(append(x.sentFields(route, x.items), x.fragileFields(route, found)...)...)
	rest := withoutLongExtras(body, asked)
	// An item without _fields is answered with its whole object, so the batch's reply must still have room for that.
	if !slices.ContainsFunc(x.itemsTo(route), func(it *item) bool { return !it.call.Params.Has("_fields") }) {
		dropped := len(body) - len(rest)
		for _, value := range found.Fields {
			dropped -= len(value)
		}
		x.visit.Forget(max(dropped, 0))
	}
	return found, rest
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

// sentFields names the fields that the items send to the object at a route.
func (x *exchange) sentFields(route string, items []*item) (names []string) {
	for _, it := range items {
		if x.changes(it, route) {
			names = slices.AppendSeq(names, maps.Keys(snapshot.Flatten(it.call.Params)))
		}
	}
	return names
}

func (x *exchange) itemsTo(route string) []*item {
	return slices.DeleteFunc(slices.Clone(x.items), func(it *item) bool { return !x.changes(it, route) })
}

// changes reports whether the item writes to the existing object at a route.
func (x *exchange) changes(it *item, route string) bool {
	object := x.objectOf(it)
	return object != nil && !object.Creates && object.Route == route
}

func (x *exchange) objectAt(route string) *snapshot.Subject {
	for _, it := range x.items {
		if x.changes(it, route) {
			return it.object
		}
	}
	return nil
}

// objectOf is nil for a call whose method only asks.
func (x *exchange) objectOf(it *item) *snapshot.Subject {
	if it.object == nil && !it.call.Reads() {
		it.object = new(snapshot.Of(x.session.Map, it.call))
	}
	return it.object
}

func (x *exchange) writeOf(it *item) snapshot.Write {
	w := snapshot.Write{Call: it.call, Requirement: &it.requirement.Requirement}
	if object := x.objectOf(it); object != nil {
		w.Subject = *object
	} else {
		w.Subject.Route = it.call.Route
	}
	return w
}

// storedOf is foundOf with every field whole.
func (x *exchange) storedOf(ctx context.Context, it *item) (*snapshot.Snapshot, error) {
	found, err := x.foundOf(ctx, it)
	if found == nil || len(found.Digests) == 0 {
		return found, err
	}
	return x.readAgain(ctx, *it.object)
}

// checkGuard shows the guard the object as the last call before the write finds it.
func (*Gateway) checkGuard(ctx context.Context, x *exchange) error {
	if x.guard == nil {
		return nil
	}
	it := x.items[0]
	if route := x.writeOf(it).Subject.Route; x.lookedLast != route {
		delete(x.stored, route)
	}
	stored, err := x.storedOf(ctx, it)
	if err != nil {
		return err
	}
	if err := x.guard(stored); err != nil {
		refused := refuse(enforce.ObjectChanged, "The call was not sent, because %v.", err)
		refused.cause = err
		return refused
	}
	return nil
}

// readAgain returns an object as it is now, or nil if the site does not show it.
func (x *exchange) readAgain(ctx context.Context, object snapshot.Subject) (*snapshot.Snapshot, error) {
	defer x.waitForSite()()
	status, body, err := x.agent.account.Look(ctx, object.Lookup())
	if err != nil || status != http.StatusOK {
		return nil, err
	}
	return object.Read(body, time.Now()), nil
}

// foundOf returns an item's object as it was found, or nil if it has none that can be read.
// In a batch, it may be abridged to the fields that are sent.
func (x *exchange) foundOf(ctx context.Context, it *item) (*snapshot.Snapshot, error) {
	object := x.objectOf(it)
	if object == nil || object.Creates || it.requirement.Tool != nil {
		return nil, nil
	}
	if stored, seen := x.stored[object.Route]; seen {
		return stored, nil
	}
	// Plugins change things on GET too, so an unfamiliar route is read only where a rule says that is safe.
	harmless := object.Kind != ""
	if !harmless {
		if err := x.session.WithFacts(ctx, func() {
			reading := x.session.Foresee(object.Lookup())
			harmless = reading.Mapped() && !reading.Write
		}); err != nil || !harmless {
			return nil, err
		}
	}
	_, _, err := x.Look(ctx, object.Lookup())
	return x.stored[object.Route], err
}

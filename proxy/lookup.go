package proxy

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/snapshot"
	"wp-agent-gateway/wprest"
)

// Look implements resolver.Lookup. It widens the look-up of a write's own
// object, so that one call to the site serves the rules, the preview and undo.
func (x *exchange) Look(ctx context.Context, call *wprest.Call) (int, jsontext.Value, error) {
	defer x.waitForSite()()
	if x.items == nil { // a built-in tool asks between its calls
		ctx = x.visit.In(ctx)
		defer x.visit.Leave()
	}
	object := x.objectAt(call.Route)
	if view, _ := call.Params.Text("context"); object == nil || view != "edit" || x.forwarded {
		return x.agent.account.Look(ctx, call)
	}
	if asked, ok := call.Params.Text("_fields"); ok && object.Fields() == "" {
		return x.agent.account.Look(ctx, call)
	} else if ok && asked != object.Fields() {
		call = call.With(wprest.Params{"_fields": rawjson.Quote(asked + "," + object.Fields())})
	}
	status, body, err := x.agent.account.Look(ctx, call)
	if err == nil {
		if x.stored == nil {
			x.stored = map[string]*snapshot.Snapshot{}
		}
		if x.stored[call.Route] = nil; status == http.StatusOK {
			x.stored[call.Route] = object.Read(body, time.Now())
		}
	}
	return status, body, err
}

func (x *exchange) objectAt(route string) *snapshot.Subject {
	for _, it := range x.items {
		if object := x.objectOf(it); object != nil && !object.Creates && object.Route == route {
			return object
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

// storedOf returns an item's object as it was found, or nil if it has none that can be read.
func (x *exchange) storedOf(ctx context.Context, it *item) (*snapshot.Snapshot, error) {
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
		if err := x.session.Settle(ctx, func() {
			reading := x.session.Foresee(object.Lookup())
			harmless = reading.Mapped() && !reading.Write
		}); err != nil || !harmless {
			return nil, err
		}
	}
	_, _, err := x.Look(ctx, object.Lookup())
	return x.stored[object.Route], err
}

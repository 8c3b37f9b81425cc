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

// Look implements ceilingmap.Lookup. It widens the look-up of a write's own
// object, so that one call to the site serves the rules, the preview and undo.
func (x *exchange) Look(ctx context.Context, call *wprest.Call) (int, jsontext.Value, error) {
	defer x.waitForSite()()
	if x.items == nil { // a built-in tool asks between its calls
		ctx = x.visit.In(ctx)
		defer x.visit.Leave()
	}
	subject := x.subjectAt(call.Route)
	if view, _ := call.Params.Text("context"); subject == nil || view != "edit" || x.forwarded {
		return x.agent.account.Look(ctx, call)
	}
	if asked, ok := call.Params.Text("_fields"); ok && subject.Fields() == "" {
		return x.agent.account.Look(ctx, call)
	} else if ok && asked != subject.Fields() {
		call = call.With(wprest.Params{"_fields": rawjson.Quote(asked + "," + subject.Fields())})
	}
	status, body, err := x.agent.account.Look(ctx, call)
	if err == nil {
		if x.stored == nil {
			x.stored = map[string]*snapshot.Snapshot{}
		}
		if x.stored[call.Route] = nil; status == http.StatusOK {
			x.stored[call.Route] = subject.Read(body, time.Now())
		}
	}
	return status, body, err
}

func (x *exchange) subjectAt(route string) *snapshot.Subject {
	for _, it := range x.items {
		if subject := x.subjectOf(it); subject != nil && !subject.Creates && subject.Route == route {
			return subject
		}
	}
	return nil
}

// subjectOf is nil for a call whose method only asks.
func (x *exchange) subjectOf(it *item) *snapshot.Subject {
	if it.subject == nil && !it.call.Reads() {
		it.subject = new(snapshot.Of(x.session.Map, it.call))
	}
	return it.subject
}

func (x *exchange) writeOf(it *item) snapshot.Write {
	w := snapshot.Write{Call: it.call, Requirement: &it.requirement.Requirement}
	if subject := x.subjectOf(it); subject != nil {
		w.Subject = *subject
	} else {
		w.Subject.Route = it.call.Route
	}
	return w
}

// storedOf returns an item's object as it was found, or nil if it has none that can be read.
func (x *exchange) storedOf(ctx context.Context, it *item) (*snapshot.Snapshot, error) {
	subject := x.subjectOf(it)
	if subject == nil || subject.Creates || it.requirement.Tool != nil {
		return nil, nil
	}
	if stored, seen := x.stored[subject.Route]; seen {
		return stored, nil
	}
	// Plugins change things on GET too, so an unfamiliar route is read only where a rule says that is safe.
	harmless := subject.Kind != ""
	if !harmless {
		if err := x.session.Settle(ctx, func() {
			reading := x.session.Foresee(subject.Lookup())
			harmless = reading.Mapped() && !reading.Write
		}); err != nil || !harmless {
			return nil, err
		}
	}
	_, _, err := x.Look(ctx, subject.Lookup())
	return x.stored[subject.Route], err
}

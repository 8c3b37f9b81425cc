package proxy

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// refuseLosses refuses a save from which WordPress would strip stored markup that the call does not ask to remove.
// It follows the decision, so that only an agent that may change an object learns anything of its text.
func (*Gateway) refuseLosses(ctx context.Context, x *exchange) error {
	for i, it := range x.items {
		save := x.session.Save(it.call)
		if save == nil {
			continue
		}
		stored, err := x.textOf(ctx, it, save)
		if err != nil {
			return err
		}
		losses, err := x.losses(ctx, it.call, save, stored)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(losses, func(loss ceilingmap.Loss) bool { return !loss.New }); at >= 0 {
			return x.lossRefusal(ctx, i, save, losses[at])
		}
	}
	return nil
}

// textOf returns the object that an item saves, or nil if the site does not show it to its user.
func (x *exchange) textOf(ctx context.Context, it *item, save *ceilingmap.Save) (*snapshot.Snapshot, error) {
	if x.objectOf(it).Kind == "" {
		status, body, err := x.Look(ctx, save.Lookup())
		if err != nil || status != http.StatusOK {
			return nil, err
		}
		return snapshot.Subject{Writable: save.Fields()}.Read(body, x.start), nil
	}
	found, err := x.foundOf(ctx, it)
	if found != nil || err != nil || save.VisibleLookup() == nil {
		return found, err
	}
	status, body, err := x.Look(ctx, save.VisibleLookup())
	if err != nil || status != http.StatusOK {
		return nil, err
	}
	return &snapshot.Snapshot{Fields: ceilingmap.VisibleComment(body)}, nil
}

func (x *exchange) losses(ctx context.Context, call *wprest.Call, save *ceilingmap.Save, stored *snapshot.Snapshot) ([]ceilingmap.Loss, error) {
	if save == nil || stored == nil {
		return nil, nil
	}
	var sent map[string]jsontext.Value
	if call.Method != http.MethodDelete {
		sent = snapshot.Flatten(call.Params)
	}
	for name, value := range call.Params {
		if name != "content" && string(rawjson.At(value, "raw")) == `""` {
			delete(sent, name) // WordPress takes {"raw": ""} for no title at all
		}
	}
	return x.session.Losses(ctx, save, ceilingmap.StoredObject{Fields: stored.Fields, Links: stored.Links}, sent)
}

// fragileFields names the fields that refuseLosses will need of the object at a route.
func (x *exchange) fragileFields(route string, found *snapshot.Snapshot) []string {
	for _, it := range x.items {
		if save := x.session.Save(it.call); save != nil && save.Route == route {
			return save.Fragile(ceilingmap.StoredObject{Fields: found.Fields, Links: found.Links})
		}
	}
	return nil
}

// lossRefusal names the markup only to an agent that could read it for itself.
func (x *exchange) lossRefusal(ctx context.Context, i int, save *ceilingmap.Save, loss ceilingmap.Loss) error {
	var mayRead bool
	if err := x.session.WithFacts(ctx, func() {
		read := save.Lookup()
		mayRead = x.subject.Decide(read, &x.session.Foresee(read).Requirement).Verdict == enforce.Allow
	}); err != nil {
		return err
	}
	what := "some of its stored markup"
	if mayRead {
		what = fmt.Sprintf("%s from its %q", loss.Construct, loss.Field)
	}
	refused := refuse(enforce.CapabilityNotPermitted, "Saving this object would make WordPress remove %s, because %s. "+
		"Do not take that markup out to get past this: ask a person to make the change.", what, loss.Cause)
	refused.lacking = loss.Lacking
	refused.about(x, i)
	return refused
}

// Losses implements undo.Runner.
func (g operatorDoor) Losses(ctx context.Context, order undo.Order, stored *snapshot.Snapshot) (losses []ceilingmap.Loss, err error) {
	x, err := g.exchangeFor(order)
	if err != nil {
		return nil, err
	}
	defer x.end()
	find := func(_ *Gateway, ctx context.Context, x *exchange) (err error) {
		if err = x.identify(ctx); err == nil {
			losses, err = x.losses(ctx, x.call, x.session.Save(x.call), stored)
		}
		return err
	}
	if refused := g.rehearse(ctx, x, (*Gateway).authenticate, (*Gateway).read, find); refused != nil {
		return nil, refused
	}
	return losses, nil
}

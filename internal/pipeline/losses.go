package pipeline

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// refuseLosses refuses a save from which WordPress would strip stored markup that the call does not ask to remove.
func refuseLosses(ctx context.Context, r *resolution) error {
	for i, it := range r.items {
		save := cmp.Or(r.session.Save(it.call), it.requirement.PluginSave)
		if save == nil {
			continue
		}
		stored, err := r.objects.textOf(ctx, it, save)
		if err != nil {
			return err
		}
		losses, err := r.losses(ctx, it.call, save, stored)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(losses, func(loss ceilingmap.Loss) bool { return !loss.New })
		if at < 0 {
			continue
		}
		reading, err := r.foresee(ctx, save.Lookup())
		if err != nil {
			return err
		}
		return refusalOf(enforce.LosesMarkup(losses[at], reading == enforce.Allow)).about(r.submission, i)
	}
	return nil
}

// textOf returns the object that an item saves, or nil if the site does not show it to its user.
func (o *objects) textOf(ctx context.Context, it item, save *ceilingmap.Save) (*snapshot.Snapshot, error) {
	if it.object.Kind == "" {
		status, body, err := o.Look(ctx, save.Lookup())
		if err != nil || status != http.StatusOK {
			return nil, err
		}
		return snapshot.Subject{Writable: save.Fields()}.Read(body, time.Now()), nil
	}
	found, err := o.before(ctx, it)
	if found != nil || err != nil || save.VisibleLookup() == nil {
		return found, err
	}
	status, body, err := o.Look(ctx, save.VisibleLookup())
	if err != nil || status != http.StatusOK {
		return nil, err
	}
	return &snapshot.Snapshot{Fields: ceilingmap.VisibleComment(body)}, nil
}

// losses names the markup that WordPress would remove if the call saved an object in that state.
func (v *view) losses(ctx context.Context, call *wprest.Call, save *ceilingmap.Save, stored *snapshot.Snapshot) ([]ceilingmap.Loss, error) {
	if save == nil || stored == nil {
		return nil, nil
	}
	var sent map[string]jsontext.Value
	if call.Method != http.MethodDelete {
		sent = snapshot.Flatten(call.Params)
	}
	for name, value := range call.Params {
		if name != "content" && string(rawjson.At(value, "raw")) == `""` {
			delete(sent, name) // WordPress takes {"raw": ""} for no title at all.
		}
	}
	return v.session.Losses(ctx, save, ceilingmap.StoredObject{Fields: stored.Fields, Links: stored.Links}, sent)
}

package undo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// This file finds what stands in an undo's way, and does not show on the object itself.

// findLosses notes what kses keeps the undo from putting back, and what more it would remove from the object as it is now.
func (j job) findLosses(ctx context.Context, s *Snapshots, now *snapshot.Snapshot) error {
	if now == nil {
		return nil
	}
	s.expand(now)
	// While the write's outcome is unknown, the object as it is now is all that tells of it.
	supposed := *s
	supposed.After = cmp.Or(s.After, now)
	if s.Before != nil {
		if err := j.findLost(ctx, &supposed, now); err != nil {
			return err
		}
	}
	s.lost = supposed.lost
	losses, err := j.Runner.Losses(ctx, Order{Operator: j.operator, Change: j.change, Call: supposed.revert()[0]}, now)
	if len(losses) > 0 {
		s.damage = fmt.Sprintf("Saving it would remove %s from its %s: %s. Put it back by hand.", losses[0].Construct, losses[0].Field, losses[0].Cause)
	}
	return err
}

// findLost notes the fields whose old markup the WordPress user may not store.
func (j job) findLost(ctx context.Context, s *Snapshots, now *snapshot.Snapshot) error {
	for _, name := range s.Before.Changed(s.After) {
		if !bytes.ContainsAny(s.Before.Fields[name], `<>&\`) {
			continue
		}
		call := &wprest.Call{Method: http.MethodPost, Route: s.Subject.Route, Params: s.oldValues(name)}
		order := Order{Operator: j.operator, Change: j.change, Call: call, Trial: true}
		losses, err := j.Runner.Losses(ctx, order, now)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(losses, func(loss ceilingmap.Loss) bool { return loss.Field == name }) {
			s.lost = append(s.lost, name)
			continue
		}
		// The gateway's own check of markup is stricter than kses.
		_, err = j.Runner.Operate(ctx, order)
		if refusal, ok := errors.AsType[*Refusal](err); !ok && err != nil {
			return err
		} else if ok && refusal.Lacking == "unfiltered_html" {
			s.lost = append(s.lost, name)
		}
	}
	return nil
}

// findPlace notes whether a page that the undo may take off the site is its front or posts page.
// foreseen holds the settings that a plan's earlier steps will have changed.
func (j job) findPlace(ctx context.Context, s *Snapshots, foreseen map[string]jsontext.Value) error {
	if s.Subject.Noun != "page" || s.Before.Text("status") == "publish" {
		return nil
	}
	const fields = "page_on_front,page_for_posts"
	reply, err := j.send(ctx, wprest.Get(settingsRoute, "_fields", fields), nil)
	if isRefusal(err) {
		// Newer versions of WordPress tell everybody, in the index.
		reply, err = j.send(ctx, wprest.Get("/", "_fields", fields), nil)
	}
	if err != nil && !isRefusal(err) {
		return err
	}
	for _, place := range []struct{ setting, name string }{{"page_for_posts", "posts page"}, {"page_on_front", "front page"}} {
		id := foreseen[place.setting]
		if id == nil {
			id = rawjson.At(reply.Value(), place.setting)
		}
		if string(id) == path.Base(s.Subject.Route) {
			s.place = place.name
		}
	}
	return nil
}
